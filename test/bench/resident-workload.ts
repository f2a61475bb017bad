/** Many settled Istio canaries, each with the ten earlier revisions that a Rollout keeps by default. */
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../lab/eventually.ts";
import { answersOk } from "../lab/http.ts";
import { istioCanary } from "../lab/manifests.ts";
import type { Scenario } from "../lab/scenario.ts";
import { type Contender, onFreshLab } from "./contender.ts";
import { storeCopies } from "./copies.ts";
import { shows } from "./follow.ts";
import { steps } from "./main-workload.ts";
import { cpuMs, peakMegabytes, timeMs, untilIdle } from "./measure.ts";

const REVISIONS = 11;
const IDLE_SECONDS = 60;
const [original, released] = ["web-00000", "web-00001"];
const patience = { timeoutMs: 600_000 };

async function release(ns: Scenario, name: string, revision: number) {
  await ns.setImage(`web:v${revision}`, name);
  await ns.until("Rollout", name, shows("Healthy", revision), patience);
}

/** Also waits for the outgoing revision to be scaled down. */
const untilSettled = (ns: Scenario, name: string) =>
  ns.until("Rollout", name, ({ status }) => status.replicas === 10, patience);

export function residentWorkload(contender: Contender, count: number) {
  const options = { routers: ["networking.istio.io"], pods: false, audit: true };
  return onFreshLab(contender, options, async ({ ns, controller: first }) => {
    const { apiServers, controllerManager } = ns.lab.daemons;
    const manifests = istioCanary({ steps, scaleDownDelaySeconds: 1 }, { name: original, replicas: 10 });
    // The API server would never stop trying to repair Services that share an address.
    for (const { kind, spec } of manifests) if (kind === "Service") spec.clusterIP = "None";
    await ns.deploy(manifests);
    for (let revision = 2; revision <= REVISIONS; revision++) await release(ns, original, revision);
    await untilSettled(ns, original);
    await first.stop();
    await controllerManager.kill();
    const names = Array.from({ length: count - 1 }, (_, index) => `web-${String(index + 1).padStart(5, "0")}`);
    await storeCopies(ns, original, names);
    await untilIdle(apiServers[0].pid);
    await untilIdle(process.pid);

    const startedAtMs = Date.now();
    const controller = await contender.start(ns.lab);
    await eventually(() => answersOk(controller.healthzUrl.replace("healthz", "readyz")), patience);
    const readyMs = Date.now() - startedAtMs;
    const firstReleaseMs = await timeMs(() => release(ns, released, REVISIONS + 1));
    await untilSettled(ns, released);
    await untilIdle(controller.pid);
    const settledMs = Date.now() - startedAtMs;

    const idle = { fromMs: Date.now(), cpuMs: cpuMs(controller.pid) };
    await sleep(IDLE_SECONDS * 1000);
    const requests = ns.lab.audit
      .requests({ user: controller.user })
      .filter(({ verb, resource, atMs }) => atMs > startedAtMs && verb !== "watch" && resource !== "leases");
    const figures = {
      "Peak memory (MB)": peakMegabytes(controller.pid),
      "Start to ready (s)": readyMs / 1000,
      "A release begun at that moment (s)": firstReleaseMs / 1000,
      "Start to every Rollout checked (s)": settledMs / 1000,
      "Writes since the start": requests.filter(({ verb }) => verb !== "list" && verb !== "get").length,
      "CPU when idle (% of a core)": (cpuMs(controller.pid) - idle.cpuMs) / IDLE_SECONDS / 10,
      "Requests in an idle minute, but for watches and the Lease": requests.filter(({ atMs }) => atMs > idle.fromMs)
        .length,
    };
    await controller.kill();
    return figures;
  });
}
