import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import type { Logger } from "pino";
import { Registry } from "prom-client";
import manifest from "../../package.json" with { type: "json" };
import { describeFlags } from "../dialects/flags.ts";
import { pause } from "../kube/backoff.ts";
import { KubeClient } from "../kube/client.ts";
import { Cluster } from "../kube/cluster.ts";
import { EventRecorder } from "../kube/events.ts";
import { type FoundCluster, findCluster, podNamespace } from "../kube/kubeconfig.ts";
import { Election } from "../kube/lease.ts";
import type { CommonFlags, commonFlags } from "./common-flags.ts";
import type { Context } from "./context.ts";
import { serveEndpoints } from "./endpoints.ts";
import { type FlagValues, readFlags, UsageError } from "./flags.ts";
import { createLog } from "./log.ts";
import { ProcessMetrics } from "./process-metrics.ts";
import { Workers } from "./workers.ts";

/** What tells one controller from another. */
export interface Program<Table extends typeof commonFlags> {
  readonly name: string;
  /** The source of its events. */
  readonly component: string;
  /** Its own namespace, where neither the pod nor `--namespace` gives one. */
  readonly defaultNamespace: string;
  readonly flags: Table;
  readonly leaseName: (flags: FlagValues<Table>) => string;
  /** Starts the features. */
  readonly start: (context: Context, flags: FlagValues<Table>) => void | Promise<void>;
}

const limits = {
  silentWatchMs: 180_000,
  reconcileMs: 600_000,
  /** How long a stopping leader lets reconciles and events finish. Any write may be the last, so this can be short. */
  finishWorkMs: 300,
  finishWritesMs: 5000,
};

/** Runs a controller until it is told to stop or loses leadership, and then ends the process. */
export async function runController<Table extends typeof commonFlags>(program: Program<Table>): Promise<never> {
  try {
    const values = readFlags(program.flags, process.argv.slice(2));
    const flags = values as CommonFlags;
    if (flags.help)
      process.stdout.write(`Usage: ${program.name} [flags]\n\n${describeFlags(program.flags).join("\n")}\n`);
    else if (flags.version) process.stdout.write(`${program.name}: v${manifest.version}\n`);
    else {
      checkElectionTimes(flags);
      const identity = { ...program, leaseName: program.leaseName(values) };
      await new Controller(identity, flags, await findCluster(flags)).run((context) => program.start(context, values));
    }
    process.exit(0);
  } catch (error) {
    const hint = error instanceof UsageError ? `\nRun ${program.name} --help for the flags.` : "";
    process.stderr.write(`Error: ${(error as Error).message}${hint}\n`);
    process.exit(1);
  }
}

function checkElectionTimes(flags: CommonFlags): void {
  const retryMs = flags["leader-election-retry-period"];
  const deadlineMs = flags["leader-election-renew-deadline"];
  if (retryMs > 0 && retryMs < deadlineMs && deadlineMs < flags["leader-election-lease-duration"]) return;
  throw new UsageError("leader election needs 0 < retry period < renew deadline < lease duration");
}

type Identity = Pick<Program<never>, "name" | "component" | "defaultNamespace"> & { readonly leaseName: string };

class Controller {
  readonly #flags: CommonFlags;
  readonly #log: Logger;
  readonly #context: Context;
  readonly #workers: Workers;
  readonly #events: EventRecorder;
  readonly #election: Election | undefined;
  readonly #series: (() => Iterable<string>)[] = [];
  readonly #stopping = new AbortController();

  constructor({ name, component, defaultNamespace, leaseName }: Identity, flags: CommonFlags, found: FoundCluster) {
    const log = createLog(flags);
    const registry = new Registry();
    const metrics = new ProcessMetrics(registry, name, () => this.#leading);
    const fence = (): void => {
      if (!this.#leading) throw new Error("this process may not be the leader, so it does not write");
    };
    const client = new KubeClient(found, {
      userAgent: `${name}/${manifest.version}`,
      maxInFlight: flags["max-requests-in-flight"],
      qps: flags.qps > 0 ? flags.qps : undefined,
      burst: flags.burst || undefined,
      timeoutMs: flags["request-timeout"] || undefined,
      fence,
      observe: (request, status) => metrics.countRequest(request, status),
    });
    const settings = {
      watchedNamespace: flags.namespaced ? found.namespace : undefined,
      ownNamespace: podNamespace() ?? (flags.namespace || defaultNamespace),
    };
    this.#flags = flags;
    this.#log = log;
    this.#workers = new Workers(log, registry);
    this.#events = new EventRecorder(client, { component, log, onDrop: () => metrics.droppedEvents.inc() });
    this.#events.subscribe(({ kind }, { metadata: { namespace, name } }, { type, reason, message }) =>
      log[type === "Warning" ? "warn" : "info"]({ kind, namespace, name, reason }, message),
    );
    this.#election = flags["leader-elect"]
      ? new Election(client, {
          lease: { namespace: settings.ownNamespace, name: leaseName },
          identity: `${hostname()}_${randomUUID()}`,
          leaseDurationMs: flags["leader-election-lease-duration"],
          renewDeadlineMs: flags["leader-election-renew-deadline"],
          retryPeriodMs: flags["leader-election-retry-period"],
          log,
        })
      : undefined;
    setMaxListeners(0, this.#stopping.signal);
    this.#context = {
      cluster: new Cluster(client, { namespace: settings.watchedNamespace, log }),
      connection: found,
      events: this.#events,
      log,
      metrics: registry,
      settings,
      signal: this.#stopping.signal,
      fence,
      expose: (source) => this.#series.push(source),
      queue: (spec) => this.#workers.add(spec),
      onReconciled: (listener) => this.#workers.onReconciled(listener),
    };
  }

  get #leading(): boolean {
    return this.#election?.leading ?? true;
  }

  async run(start: (context: Context) => void | Promise<void>): Promise<void> {
    const { cluster, metrics } = this.#context;
    const signalled = new Promise((resolve) => process.once("SIGTERM", resolve).once("SIGINT", resolve));
    const reports = {
      faults: () => [...cluster.silentCaches(limits.silentWatchMs), ...this.#workers.wedged(limits.reconcileMs)],
      ready: () => this.#workers.synced,
      // A standby leaves the objects' series out, or every sum over them would be doubled.
      metrics: async () => [
        [await metrics.metrics()],
        ...(this.#leading ? this.#series.map((source) => source()) : []),
      ],
    };
    this.#log.info({ version: manifest.version, ...(await serveEndpoints(this.#flags, reports)) }, "Starting");
    await start(this.#context);
    await Promise.race([signalled, this.#lead()]);
    await this.#handOver();
  }

  /** Stands for election only with warm caches, so that a new pod cannot take the Lease and then keep everyone waiting. */
  async #lead(): Promise<void> {
    await this.#context.cluster.synced();
    this.#workers.synced = true;
    this.#log.info("Caches are synced");
    if (this.#election && !(await this.#election.acquire())) return;
    this.#log.info("Leading");
    this.#workers.start();
    await (this.#election?.hold() ?? new Promise(() => {}));
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    throw new Error("another process took the Lease");
  }

  async #handOver(): Promise<void> {
    this.#log.info("Stopping");
    const workEnded = this.#workers.stop().then(() => this.#events.drain());
    await Promise.all([Promise.race([workEnded, pause(limits.finishWorkMs)]), this.#workers.finish()]);
    this.#election?.resign();
    this.#stopping.abort();
    // A write still in flight could land in the next leader's term, so in that case the Lease is left to expire.
    const quiet = this.#context.cluster.client.writesEnded().then(() => true);
    if (await Promise.race([quiet, pause(limits.finishWritesMs)])) await this.#election?.release();
  }
}
