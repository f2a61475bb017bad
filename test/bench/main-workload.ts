/** The main workload. It drives any controller through the API server alone, and watches what happens there. */
import { setTimeout as sleep } from "node:timers/promises";
import { analysisTemplate, istioCanary, istioWeights } from "../lab/manifests.ts";
import { type Contender, onFreshLab, type Trial } from "./contender.ts";
import { follow, named, shows } from "./follow.ts";
import { cpuMs, inTurn, median, peakMegabytes, timeMs, timeWithShare, untilIdle } from "./measure.ts";

const replicas = 10;
const scaleDownDelayMs = 30_000;
export const steps = [10, 25, 50, 75].map((setWeight) => ({ setWeight }));
const probeSteps = [{ setWeight: 20 }, { pause: {} }, { setWeight: 40 }, { pause: {} }];
const [aborted, judged] = [named("aborted", 10), named("judged", 10)];

export function mainWorkload(contender: Contender, count: number, audit: boolean) {
  return onFreshLab(contender, { routers: ["networking.istio.io"], pods: false, audit }, async (trial) => {
    const { figures, period } = await releaseAll(trial, count);
    if (audit) printRequests(trial, period, count);
    return figures;
  });
}

function printRequests({ ns, controller }: Trial, { fromMs, toMs }, count: number) {
  const tally = new Map();
  for (const { verb, resource, code, atMs } of ns.requests({ user: controller.user })) {
    const request = `${verb} ${resource} ${code}`;
    if (fromMs <= atMs && atMs <= toMs) tally.set(request, (tally.get(request) ?? 0) + 1);
  }
  for (const [request, total] of tally) console.error(`${(total / count).toFixed(2).padStart(8)} ${request}`);
}

async function releaseAll({ ns, controller }: Trial, count: number) {
  const { apiServers, etcd, controllerManager } = ns.lab.daemons;
  const apiServer = apiServers[0].pid;
  const timeAll = (work: () => Promise<unknown>) =>
    timeWithShare(work, controller.pid, [apiServer, etcd.pid, controllerManager.pid, process.pid]);
  let moves = 0;
  const untilRollout = await follow(ns.lab, "Rollout");
  const untilRoute = await follow(ns.lab, "VirtualService", () => moves++);
  const untilPhase = (names: string[], phase: string, revision: number) =>
    Promise.all(names.map((name) => untilRollout(`${ns.namespace}/${name}`, shows(phase, revision))));
  const untilWeight = (name: string, weight: number) =>
    untilRoute(`${ns.namespace}/${name}`, (route) => istioWeights(route)[1] === weight);
  const release = (names: string[]) => Promise.all(names.map((name) => ns.setImage("web:v2", name)));

  const spoilt = new Map<string, () => void>();
  const { url } = await ns.mock(({ query: { name } }) => {
    spoilt.get(name)?.();
    return { json: { ok: !spoilt.has(name) } };
  });
  const metric = {
    name: "ok",
    interval: "1s",
    successCondition: "result.ok",
    provider: { web: { url: `${url}?name={{args.name}}` } },
  };
  await ns.apply(analysisTemplate("check", { args: [{ name: "name" }], metrics: [metric] }));
  // Urgent, or it would wait in this process behind the workload's own requests.
  const order = (name: string, status: object) =>
    ns.lab.cluster.patch(
      "Rollout",
      { namespace: ns.namespace, name },
      { status },
      { subresource: "status", priority: "urgent" },
    );
  const abort = (name: string) => timeMs(() => Promise.all([order(name, { abort: true }), untilWeight(name, 0)]));
  const abortInParts = async (name: string) => {
    const untilShown = () => untilRollout(`${ns.namespace}/${name}`, ({ status }) => status.abort);
    const [totalMs, shownMs] = await Promise.all([abort(name), timeMs(untilShown)]);
    return { totalMs, sinceShownMs: totalMs - shownMs };
  };
  /** From the first bad answer, so the metric's interval is not counted. */
  const spoil = async (name: string) => {
    await new Promise<void>((answered) => spoilt.set(name, answered));
    return timeMs(() => untilWeight(name, 0));
  };
  const probes = [...aborted, ...judged];
  const retryProbes = async () => {
    await untilPhase(probes, "Degraded", 2);
    spoilt.clear();
    await Promise.all(probes.map((name) => ns.patchStatus("Rollout", name, { abort: false })));
    await untilPhase(probes, "Paused", 2);
  };

  const names = named("web", count);
  const apps = names.map((name) => istioCanary({ steps }, { name, replicas }));
  await Promise.all(apps.flatMap((objects) => objects.slice(0, -1)).map((object) => ns.create(object)));
  await untilIdle(controller.pid);
  const firstDeploy = await timeAll(() =>
    Promise.all([...apps.map((objects) => ns.create(objects.at(-1))), untilPhase(names, "Healthy", 1)]),
  );

  for (const name of probes) {
    const analysis = judged.includes(name)
      ? { templates: [{ templateName: "check" }], args: [{ name: "name", value: name }] }
      : undefined;
    for (const object of istioCanary({ steps: probeSteps, analysis }, { name, replicas })) await ns.create(object);
  }
  await untilPhase(probes, "Healthy", 1);
  await release(probes);
  await untilPhase(probes, "Paused", 2);
  await untilIdle(controller.pid);

  const quietAbortMs = await inTurn(aborted, abort);
  const quietMetricMs = await inTurn(judged, spoil);
  await retryProbes();
  await untilIdle(controller.pid);

  const before = { controller: cpuMs(controller.pid), apiServer: cpuMs(apiServer), atMs: Date.now() };
  // One probe of each sort for each tenth of the work, the first while the new images are still being set.
  const movesBefore = moves;
  const spread = <T>(list: string[], act: (name: string) => Promise<T>) =>
    Promise.all(
      list.map(async (name, index) => {
        await sleep(1000);
        const due = movesBefore + (count * steps.length * index) / list.length;
        await ns.eventually(() => moves >= due, { timeoutMs: 3_600_000 });
        return act(name);
      }),
    );
  const [releases, aborts, metricsMs] = await Promise.all([
    timeAll(() => Promise.all([release(names), untilPhase(names, "Healthy", 2)])),
    spread(aborted, abortInParts),
    spread(judged, spoil),
  ]);
  // The cost of a release includes scaling its outgoing revision down.
  await sleep(scaleDownDelayMs);
  await untilIdle(controller.pid);
  const controllerCpuMs = (cpuMs(controller.pid) - before.controller) / count;
  const apiServerCpuMs = (cpuMs(apiServer) - before.apiServer) / count;
  const period = { fromMs: before.atMs, toMs: Date.now() };

  await retryProbes();
  await untilIdle(controller.pid);
  const promoteMs = await inTurn(aborted, (name) =>
    timeMs(() => Promise.all([order(name, { pauseConditions: null }), untilWeight(name, 40)])),
  );
  return {
    period,
    figures: {
      "All releases done (s)": releases.ms / 1000,
      "First deploy of all (s)": firstDeploy.ms / 1000,
      "The controller's share of all CPU in the releases (%)": releases.share,
      "The controller's share of all CPU in the first deploy (%)": firstDeploy.share,
      "Abort to traffic moved, under load (ms)": median(aborts.map(({ totalMs }) => totalMs)),
      "The slowest of those aborts (ms)": Math.max(...aborts.map(({ totalMs }) => totalMs)),
      "The slowest, from when a watch showed it (ms)": Math.max(...aborts.map(({ sinceShownMs }) => sinceShownMs)),
      "Bad metric to traffic moved, under load (ms)": median(metricsMs),
      "Promote, when quiet (ms)": promoteMs,
      "Abort, when quiet (ms)": quietAbortMs,
      "Bad metric, when quiet (ms)": quietMetricMs,
      "Controller CPU a release (ms)": controllerCpuMs,
      "API server CPU a release (ms)": apiServerCpuMs,
      "Peak memory (MB)": peakMegabytes(controller.pid),
    },
  };
}
