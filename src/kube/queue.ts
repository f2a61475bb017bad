import { backoffMs } from "./backoff.ts";
import { Fifo } from "./fifo.ts";

const priorities = ["urgent", "change", "startup"] as const;
export type Priority = (typeof priorities)[number];

export interface Outcome {
  /** When, in epoch milliseconds, to reconcile again if nothing changes first. It replaces any earlier time. */
  readonly wakeAtMs?: number;
  /** Makes that wake-up urgent. */
  readonly urgent?: boolean;
}

/** A failure of a reconcile that still has a time to keep: the retry comes no later than `wakeAtMs`. */
export class RetryError extends Error {
  readonly wakeAtMs: number | undefined;

  constructor(cause: unknown, wakeAtMs: number | undefined) {
    super(cause instanceof Error ? cause.message : String(cause), { cause });
    this.wakeAtMs = wakeAtMs;
  }
}

export interface Turn {
  /** Whether the key was added as urgent. Pass it on to the writes. */
  readonly urgent: boolean;
  /** How long the key waited, at the priority that it ran with. */
  readonly waitedMs: number;
}

export interface QueueOptions {
  readonly concurrency: number;
  /** Never runs twice at once for one key. After a throw it runs again, with a growing delay. */
  readonly reconcile: (key: string, turn: Turn) => Promise<Outcome | undefined | void>;
}

/** What a feature sees of its queue. */
export interface Queue {
  /** Adding a key that already waits can only raise its priority. A key that is running will run once more. */
  add(key: string, priority?: Priority): void;
}

interface Ticket {
  readonly key: string;
  readonly priority: Priority;
  readonly addedAtMs: number;
}

/** Urgent keys do not wait for a worker, but a flood of them is bounded too. */
const extraUrgentWorkers = 32;
/** One turn in so many goes to the start-up list, so that steady change cannot starve it. */
const startupShare = 8;
/** Reconciles that find nothing to do never wait, and thousands in a row would keep out watches and Lease renewals. */
const mostInOneGo = 8;
const longestTimerMs = 2 ** 31 - 1;

export class WorkQueue implements Queue {
  readonly #options: QueueOptions;
  /** A ticket in a lane counts only while it is also the key's ticket here. */
  readonly #tickets = new Map<string, Ticket>();
  readonly #lanes = { urgent: new Fifo<Ticket>(), change: new Fifo<Ticket>(), startup: new Fifo<Ticket>() };
  readonly #running = new Map<string, { readonly startedAtMs: number; readonly done: Promise<void> }>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #failures = new Map<string, number>();
  #startedAtMs: number | undefined;
  #dispatching = false;
  #turns = 0;
  /** How many have started since the event loop last looked at anything else. */
  #inOneGo = 0;

  constructor(options: QueueOptions) {
    this.#options = options;
  }

  get depth(): number {
    return this.#tickets.size;
  }

  /** How long each reconcile now under way has run. */
  get runningForMs(): number[] {
    return [...this.#running.values()].map(({ startedAtMs }) => performance.now() - startedAtMs);
  }

  add(key: string, priority: Priority = "change"): void {
    const held = this.#tickets.get(key);
    if (held && priorities.indexOf(held.priority) <= priorities.indexOf(priority)) return;
    const ticket = { key, priority, addedAtMs: performance.now() };
    this.#tickets.set(key, ticket);
    if (!this.#running.has(key)) this.#line(ticket);
  }

  /** Until this is called, keys only collect. */
  start(): void {
    this.#startedAtMs = performance.now();
    this.#dispatch();
  }

  /** Starts no more reconciles, and resolves when those under way have ended. */
  async stop(): Promise<void> {
    this.#startedAtMs = undefined;
    await Promise.all([...this.#running.values()].map(({ done }) => done));
    for (const timer of this.#timers.values()) clearTimeout(timer);
  }

  /**
   * For a queue that has not started, because another process leads. That one has dealt with the keys older than
   * `ageMs`, so they join the start-up list, or go if their object has.
   */
  settle(ageMs: number, exists: (key: string) => boolean): void {
    for (const priority of priorities) this.#lanes[priority] = new Fifo();
    for (const [key, held] of this.#tickets) {
      const old = performance.now() - held.addedAtMs > ageMs;
      const ticket: Ticket = old ? { ...held, priority: "startup" } : held;
      if (old && !exists(key)) this.#tickets.delete(key);
      else {
        this.#tickets.set(key, ticket);
        this.#line(ticket);
      }
    }
  }

  /** Dispatches once the caller has finished, so that a burst of changes to one key makes one turn. */
  #line(ticket: Ticket): void {
    this.#lanes[ticket.priority].push(ticket);
    if (this.#dispatching) return;
    this.#dispatching = true;
    queueMicrotask(() => {
      this.#dispatching = false;
      this.#dispatch();
    });
  }

  #dispatch(): void {
    for (let ticket = this.#next(); ticket; ticket = this.#next()) {
      const { key } = ticket;
      const startedAtMs = performance.now();
      const turn = {
        urgent: ticket.priority === "urgent",
        waitedMs: startedAtMs - Math.max(ticket.addedAtMs, this.#startedAtMs ?? 0),
      };
      this.#tickets.delete(key);
      clearTimeout(this.#timers.get(key));
      this.#timers.delete(key);
      this.#running.set(key, { startedAtMs, done: Promise.resolve().then(() => this.#run(key, turn)) });
    }
  }

  #next(): Ticket | undefined {
    const spare = this.#options.concurrency - this.#running.size;
    if (this.#startedAtMs === undefined || spare <= -extraUrgentWorkers) return undefined;
    const urgent = this.#take("urgent");
    if (urgent || spare <= 0 || this.#inOneGo === mostInOneGo) return urgent;
    const startupFirst = (this.#turns + 1) % startupShare === 0;
    const ticket = (startupFirst ? this.#take("startup") : undefined) ?? this.#take("change") ?? this.#take("startup");
    if (ticket) this.#countTurn();
    return ticket;
  }

  #countTurn(): void {
    this.#turns++;
    if (this.#inOneGo++ > 0) return;
    setImmediate(() => {
      this.#inOneGo = 0;
      this.#dispatch();
    });
  }

  #take(priority: Priority): Ticket | undefined {
    let ticket = this.#lanes[priority].shift();
    while (ticket && this.#tickets.get(ticket.key) !== ticket) ticket = this.#lanes[priority].shift();
    return ticket;
  }

  async #run(key: string, turn: Turn): Promise<void> {
    try {
      const { wakeAtMs, urgent } = (await this.#options.reconcile(key, turn)) ?? {};
      this.#failures.delete(key);
      if (wakeAtMs !== undefined) this.#wake(key, wakeAtMs, urgent);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      const retryAtMs = Date.now() + backoffMs(failures, 20, turn.urgent ? 2000 : 30_000);
      const dueAtMs = error instanceof RetryError ? error.wakeAtMs : undefined;
      this.#wake(key, Math.min(retryAtMs, dueAtMs ?? retryAtMs), turn.urgent);
    }
    this.#running.delete(key);
    const again = this.#tickets.get(key);
    if (again) this.#lanes[again.priority].push(again);
    this.#dispatch();
  }

  #wake(key: string, atMs: number, urgent = false): void {
    // Timers may fire a millisecond early, and the key would then find nothing due.
    const ring = (): void =>
      Date.now() < atMs ? this.#wake(key, atMs, urgent) : this.add(key, urgent ? "urgent" : "change");
    this.#timers.set(key, setTimeout(ring, Math.min(Math.max(atMs - Date.now(), 0), longestTimerMs)));
  }
}
