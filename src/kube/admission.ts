import { Fifo } from "./fifo.ts";

export type RequestPriority = "urgent" | "normal" | "background";

export interface RequestLimits {
  /** How many requests may be in flight, not counting urgent ones. */
  readonly maxInFlight?: number;
  /** Requests a second; unlimited when absent. Urgent requests are exempt. */
  readonly qps?: number;
  readonly burst?: number;
}

/** The most that a reply waits for others, so that slow requests cannot hold up quick ones. */
const longestWaveMs = 20;

/**
 * Decides when a request may start. Few are in flight at once, so the API server is never so busy with our own work
 * that an urgent request, which does not wait here, must wait there.
 */
export class Admission {
  readonly #maxInFlight: number;
  readonly #intervalMs: number;
  readonly #burst: number;
  readonly #waiting = { normal: new Fifo<() => void>(), background: new Fifo<() => void>() };
  readonly #inFlight = { urgent: 0, normal: 0, background: 0 };
  /** When the token bucket will be full again. */
  #fullAtMs = 0;
  #tokenTimer: NodeJS.Timeout | undefined;
  readonly #wave: (() => void)[] = [];
  #waveTimer: NodeJS.Timeout | undefined;

  constructor({ maxInFlight = 8, qps, burst }: RequestLimits) {
    this.#maxInFlight = maxInFlight;
    this.#intervalMs = qps ? 1000 / qps : 0;
    this.#burst = burst ?? Math.ceil(2 * (qps ?? 1));
  }

  /** Whether there is enough work to keep background requests waiting. */
  get busy(): boolean {
    return this.#waiting.normal.size > 0 || this.#inFlight.urgent + this.#inFlight.normal >= this.#maxInFlight / 2;
  }

  async run<T>(priority: RequestPriority, request: () => Promise<T>): Promise<T> {
    if (priority === "urgent") this.#inFlight.urgent++;
    else {
      await new Promise<void>((admit) => {
        this.#waiting[priority].push(admit);
        this.#admit();
      });
    }
    try {
      return await request();
    } finally {
      if (priority === "normal") await this.#joinWave();
      this.#inFlight[priority]--;
      this.#admit();
    }
  }

  /**
   * While others wait, answered requests give up their places half of all at a time. Their callers then run back to
   * back, as do the next sends, which takes less CPU than waking for each.
   */
  #joinWave(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#wave.push(resolve);
    if (this.#waiting.normal.size === 0 || this.#wave.length >= this.#maxInFlight / 2) this.#endWave();
    else this.#waveTimer ??= setTimeout(() => this.#endWave(), longestWaveMs);
    return promise;
  }

  #endWave(): void {
    clearTimeout(this.#waveTimer);
    this.#waveTimer = undefined;
    for (const resume of this.#wave.splice(0)) resume();
  }

  #admit(): void {
    for (let next = this.#next(); next && this.#takeToken(); next = this.#next()) {
      this.#inFlight[next]++;
      this.#waiting[next].shift()?.();
    }
  }

  #next(): "normal" | "background" | undefined {
    const { normal, background } = this.#inFlight;
    if (normal + background >= this.#maxInFlight) return undefined;
    if (this.#waiting.normal.size > 0) return "normal";
    const spare = !this.busy && background < this.#maxInFlight / 2;
    return spare && this.#waiting.background.size > 0 ? "background" : undefined;
  }

  #takeToken(): boolean {
    if (this.#intervalMs === 0) return true;
    const nowMs = performance.now();
    const waitMs = this.#fullAtMs - nowMs - (this.#burst - 1) * this.#intervalMs;
    if (waitMs > 0) {
      clearTimeout(this.#tokenTimer);
      this.#tokenTimer = setTimeout(() => this.#admit(), waitMs);
      return false;
    }
    this.#fullAtMs = Math.max(this.#fullAtMs, nowMs) + this.#intervalMs;
    return true;
  }
}
