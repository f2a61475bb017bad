/** Connects the Rollout pass to a cluster: what wakes a Rollout, how urgently, and the world that its pass sees. */
import { Histogram } from "prom-client";
import { controllerOf, type KubeObject, keyOf, type ObjectRef, refOf } from "../api/object.ts";
import { pods, replicaSets, rollouts } from "../api/resources.ts";
import type { Rollout } from "../api/rollout.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Cache } from "../kube/cache.ts";
import { type Outcome, type Priority, RetryError, type Turn } from "../kube/queue.ts";
import type { Plugins } from "../plugins/plugins.ts";
import type { Routers } from "../traffic/router.ts";
import { createRouters } from "../traffic/routers.ts";
import { hurryEndpoints } from "./endpoints.ts";
import { Inquirer } from "./inquirer.ts";
import { Landings } from "./landings.ts";
import { Observer } from "./observer.ts";
import { runPass, type Unwritten, type World } from "./pass.ts";
import type { Child } from "./plan/children.ts";
import { inheritDigest } from "./plan/digest.ts";
import { planRollout } from "./plan/plan.ts";
import { readProgress } from "./plan/progress.ts";
import { withoutFieldTracking } from "./replica-set.ts";
import { watchForTwins } from "./twins.ts";

type Wake = (key: string, priority?: Priority) => void;

interface RunningPass {
  /** Set when the Rollout has been woken since the pass last planned, which it does after each of its own writes. */
  missed?: Priority;
  /** Ends its wait for a change. */
  resume?: () => void;
  retryAtMs?: number;
}

/** A cache that cannot be read fires no change when it can be again but is empty. */
const unreadableRetryMs = 10_000;
/** A Rollout that waited longer than this for its turn is part of a backlog. */
const backlogMs = 500;

/** A minute, or five turns where they are slower than that: a write at every turn would make the backlog feed itself. */
function statusMayLagMs({ waitedMs }: Turn): number {
  return waitedMs > backlogMs ? Math.max(60_000, 5 * waitedMs) : 0;
}

export function startRollouts(context: ControllerContext, plugins: Plugins): void {
  const routers = new Map([...createRouters(context.settings.routers, context.cluster.client), ...plugins.routers]);
  const { caches, settings, metrics } = context;
  const inPass = new Map<string, RunningPass>();
  const unwritten = new Map<string, Unwritten>();
  const wake: Wake = (key, priority) => {
    const pass = inPass.get(key);
    if (!pass) queue.add(key, priority);
    else if (pass.missed !== "urgent") pass.missed = priority ?? "change";
    pass?.resume?.();
  };
  const observer = new Observer(context, routers, wake);
  const inquirer = new Inquirer(wake, context.signal);
  const warnOfTwins = watchForTwins(context, wake);
  const abortSeconds = new Histogram({
    name: "sluice_abort_latency_seconds",
    help: "From seeing an abort or a failed analysis to traffic moved and status written.",
    buckets: [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    registers: [metrics],
  });

  async function reconcile(key: string, turn: Turn): Promise<Outcome> {
    const startedAtMs = performance.now() - turn.waitedMs;
    const pass: RunningPass = {};
    const observe: World["observe"] = (ref, read) => {
      pass.missed = undefined;
      const observation = observer.observe(ref, read);
      pass.retryAtMs = observation && !observation.problem ? undefined : Date.now() + unreadableRetryMs;
      return observation;
    };
    const untilChanged = (limitMs: number): Promise<void> =>
      new Promise((resolve) => {
        pass.resume = resolve;
        setTimeout(resolve, pass.missed ? 0 : limitMs);
      });
    const options = { statusMayLagMs: statusMayLagMs(turn), unwritten: unwritten.get(key) };
    unwritten.delete(key);
    inPass.set(key, pass);
    try {
      const result = await runPass({ ...world, observe, untilChanged }, refOf(key), options);
      if (result.unwritten) unwritten.set(key, result.unwritten);
      inquirer.pursue(key, result.inquiries ?? []);
      warnOfTwins(key);
      if (result.hasAborted) abortSeconds.observe((performance.now() - startedAtMs) / 1000);
      const times = [result.wakeAtMs, pass.retryAtMs].filter((atMs) => atMs !== undefined);
      const wakeAtMs = times.length > 0 ? Math.min(...times) : undefined;
      if (result.error) throw new RetryError(result.error, wakeAtMs);
      return { wakeAtMs };
    } finally {
      inPass.delete(key);
      if (pass.missed) queue.add(key, pass.missed);
    }
  }

  const world = {
    ...worldOf(context, routers),
    steps: plugins.steps,
    answers: (ref: ObjectRef) => inquirer.answers(keyOf(ref)),
  };
  const queue = context.queue({
    name: "Rollouts",
    objects: caches.rollouts,
    concurrency: settings.concurrency.rollouts,
    reconcile,
  });
  subscribe(context, wake);
  hurryEndpoints(context);
  warmCaches(context, observer, routers);
}

function worldOf(
  { cluster, caches, events, settings }: ControllerContext,
  routers: Routers,
): Omit<World, "observe" | "answers"> {
  const { client } = cluster;
  return {
    routers,
    events,
    propagationDelayMs: settings.propagationDelayMs,
    landings: new Landings(settings.propagationDelayMs),
    now: Date.now,
    rollout: (ref) => caches.rollouts.get(ref),
    write: (write, options) => cluster.write(withoutFieldTracking(write), options),
    exists: async (ref: ObjectRef) => (await client.get(rollouts, ref)) !== undefined,
    async fetch(need, namespace) {
      if (need.kind === "pods")
        return { pods: await client.list(pods, { namespace, labelSelector: need.labelSelector }) };
      const stableTemplate = (await client.get(replicaSets, { namespace, name: need.replicaSet }))?.spec?.template;
      if (!stableTemplate) throw new Error(`ReplicaSet "${need.replicaSet}" not found`);
      return { stableTemplate };
    },
  };
}

/** Safety rule 3: an abort, and a failure that will cause one, go to the front of the queue. */
function subscribe({ caches }: ControllerContext, wake: Wake): void {
  caches.rollouts.onChange((before, after) => {
    const rollout = after ?? before;
    if (before && after) inheritDigest(before, after);
    if (rollout) wake(keyOf(rollout.metadata), after?.status?.abort && !after.status.abortedAt ? "urgent" : undefined);
  });

  const wakeOwner = (child: KubeObject | undefined, priority?: Priority): void => {
    const owner = child && controllerOf(child);
    if (owner?.kind === rollouts.kind)
      wake(keyOf({ namespace: child?.metadata.namespace, name: owner.name }), priority);
  };
  caches.replicaSets.onChange((before, after) => {
    wakeOwner(before);
    wakeOwner(after);
  });
  const hasFailed = (child: Child | undefined): boolean =>
    child?.status?.phase === "Failed" || child?.status?.phase === "Error";
  for (const cache of [caches.analysisRuns, caches.experiments] as Cache<Child>[]) {
    cache.onChange((before, after) =>
      wakeOwner(after ?? before, before && !hasFailed(before) && hasFailed(after) ? "urgent" : undefined),
    );
  }
}

/** Caches of routes open when a plan first reads them. A standby runs no passes, so it plans one Rollout of each sort. */
function warmCaches({ caches, settings }: ControllerContext, observer: Observer, routers: Routers): void {
  const sorts = new Set<string>();
  const sortOf = ({ spec }: Rollout): string => {
    const routing = spec.strategy?.canary?.trafficRouting;
    const names = [routing, routing?.plugins, routing?.istio].flatMap((each) => Object.keys(each ?? {}));
    return [spec.workloadRef?.kind, ...names].join();
  };
  caches.rollouts.onChange((_, rollout) => {
    if (!rollout || sorts.has(sortOf(rollout))) return;
    sorts.add(sortOf(rollout));
    const known = { rollout, progress: readProgress(rollout.status), fetched: {}, answers: new Map(), routers };
    observer.observe(rollout.metadata, (cluster) =>
      planRollout({ ...known, cluster, propagationDelayMs: settings.propagationDelayMs }, Date.now()),
    );
  });
}
