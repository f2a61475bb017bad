/**
 * Times RollingSync under `sluice-fleet` and under Argo CD's ApplicationSet controller, with the same engine.
 *
 *   ARGO_CD=... unshare -rn sh -c 'ip link set lo up && node test/bench/fleet.ts --applications 500 --engine instant'
 */
import { parseArgs } from "node:util";
import { argoCdCrds, startArgoCd } from "../lab/argo-cd.ts";
import { build } from "../lab/checkout.ts";
import { eventually } from "../lab/eventually.ts";
import { ENVIRONMENTS, Fleet, startFleet } from "../lab/fleet.ts";
import type { History } from "../lab/history.ts";
import { Scenario } from "../lab/scenario.ts";
import { startLab } from "../lab/start.ts";
import { cpuMs, median, peakMegabytes } from "./measure.ts";

const { values: options } = parseArgs({
  options: {
    applications: { type: "string", default: "3" },
    commits: { type: "string", default: "10" },
    /** `argo-cd`, or `instant` for a stand-in that deploys nothing and so leaves only the set's controller to time. */
    engine: { type: "string", default: "argo-cd" },
    only: { type: "string" },
  },
});

const REFRESH = "argocd.argoproj.io/refresh";
const timeoutMs = 15 * 60_000;
const targets = Array.from({ length: Number(options.applications) }, (_, n) => `${ENVIRONMENTS[n % 3]}-${n}`);

/** Answers each refresh and each operation with one write. */
async function startInstantEngine(hub: Scenario, head: () => string): Promise<void> {
  const deployed = new Map<string, string>();
  const answer = ({ metadata, spec, operation, status }: any, deleted: boolean): void => {
    if (deleted || (status?.reconciledAt && !operation && !metadata.annotations?.[REFRESH])) return;
    const [now, revision] = [`${new Date().toISOString().slice(0, 19)}Z`, head()];
    if (operation) deployed.set(metadata.name, operation.sync.revision ?? revision);
    const comparedTo = { source: spec.source, destination: spec.destination };
    const report = {
      reconciledAt: now,
      sync: { status: deployed.get(metadata.name) === revision ? "Synced" : "OutOfSync", revision, comparedTo },
      health: { status: "Healthy" },
      ...(operation && { operationState: { operation, phase: "Succeeded", startedAt: now, finishedAt: now } }),
    };
    const read = { resourceVersion: metadata.resourceVersion, annotations: { [REFRESH]: null } };
    // After a conflict, the change that caused it is answered instead.
    hub.patch("Application", metadata.name, { metadata: read, operation: null, status: report }).catch(() => {});
  };
  hub.defer(await hub.lab.cluster.follow("Application", { namespace: hub.namespace }, answer));
}

/** From the last Application of a step turning Synced and Healthy to the first `operation` in the next. */
function handOvers({ changes }: History, commit: string, sinceMs: number): number[] {
  const inStep = (env: string) =>
    changes.filter(({ atMs, object }) => atMs >= sinceMs && object.metadata.labels.env === env);
  return ENVIRONMENTS.slice(1).flatMap((env, previous) => {
    const healthyAt = new Map<string, number>();
    for (const { object, atMs } of inStep(ENVIRONMENTS[previous]!).toReversed()) {
      const { sync, health } = object.status;
      if (sync.revision === commit && sync.status === "Synced" && health.status === "Healthy")
        healthyAt.set(object.metadata.name, atMs);
    }
    return inStep(env).find(({ object }) => object.operation)!.atMs - Math.max(...healthyAt.values());
  });
}

/** Argo CD can miss the end of a very quick sync, and then waits for the Application's next change. This makes one. */
function wakeWhenQuiet(hub: Scenario, name: string, { changes }: History): void {
  const wake = async () => {
    const { status } = await hub.get("ApplicationSet", name);
    const awaited = status.applicationStatus.find((each) => ["Pending", "Progressing"].includes(each.status));
    await hub.patch("Application", awaited.application, { metadata: { annotations: { [REFRESH]: "normal" } } });
    console.error(`woke ${awaited.application}`);
  };
  const timer = setInterval(() => {
    // There may be nothing to wake.
    if (Date.now() - changes.at(-1)?.atMs > 1000) wake().catch(() => {});
  }, 500);
  hub.defer(() => clearInterval(timer));
}

function summary(samples: number[]): string {
  return `${median(samples)} (${Math.min(...samples)} to ${Math.max(...samples)})`;
}

async function measure(contender: string): Promise<object> {
  const needsArgoCd = contender !== "sluice" || options.engine !== "instant";
  const lab = await startLab({ ...(needsArgoCd && { crds: argoCdCrds() }), routers: [], pods: false });
  const hub = await Scenario.open(lab);
  const argoCd = needsArgoCd ? await startArgoCd(lab, hub.namespace) : undefined;
  try {
    const fleet = new Fleet(hub, "bench");
    let head = "";
    if (options.engine === "instant")
      await startInstantEngine(hub, () => (head ||= fleet.repo.git("rev-parse", "HEAD")));
    else await argoCd.startApplicationController();
    const controller = await (contender === "sluice"
      ? startFleet(lab, hub.namespace)
      : argoCd.startApplicationSetController());
    hub.defer(() => controller.kill());

    const released = (commit: string) => {
      const isDone = ({ status, targetRevisions }: any) => status === "Healthy" && targetRevisions[0] === commit;
      const check = ({ status }: any) => status.applicationStatus.filter(isDone).length === targets.length;
      return hub.until("ApplicationSet", fleet.name, check, { timeoutMs });
    };
    const idle = () =>
      eventually(async () => (await hub.list("Application")).every(({ operation }) => !operation), { timeoutMs });
    const history = await hub.record("Application");
    if (contender === "argo-cd" && options.engine === "instant") wakeWhenQuiet(hub, fleet.name, history);
    await fleet.create({ targets });
    await released(fleet.repo.git("rev-parse", "HEAD"));

    const syncs = await fleet.recordSyncs();
    const releaseMs: number[] = [];
    const handOverMs: number[] = [];
    await idle();
    const apiServer = lab.daemons.apiServers[0]!;
    const before = { syncs: syncs().length, controller: cpuMs(controller.pid), apiServer: cpuMs(apiServer.pid) };
    for (let version = 2; releaseMs.length < Number(options.commits); version++) {
      head = fleet.commit(`${version}`);
      const startMs = Date.now();
      await Promise.all([released(head), ...targets.map((target) => fleet.refresh(target))]);
      releaseMs.push(Date.now() - startMs);
      console.error(`${contender}: release ${releaseMs.length} took ${releaseMs.at(-1)} ms`);
      await idle();
      handOverMs.push(...handOvers(history, head, startMs));
    }
    return {
      "release, ms": summary(releaseMs),
      "hand-over, ms": summary(handOverMs.filter((ms) => ms >= 0)),
      "steps opened early": handOverMs.filter((ms) => ms < 0).length,
      "controller CPU, ms": Math.round((cpuMs(controller.pid) - before.controller) / releaseMs.length),
      "API server CPU, ms": Math.round((cpuMs(apiServer.pid) - before.apiServer) / releaseMs.length),
      "peak MB": peakMegabytes(controller.pid),
      "syncs per update": ((syncs().length - before.syncs) / releaseMs.length / targets.length).toFixed(2),
    };
  } finally {
    await argoCd?.stop();
    await hub.close();
    await lab.stop();
  }
}

await build();
const results: Record<string, object> = {};
for (const contender of options.only ? [options.only] : ["sluice", "argo-cd"]) {
  results[contender] = await measure(contender);
}
console.log(results);
