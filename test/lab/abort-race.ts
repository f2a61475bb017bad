import { istioCanary, istioWeights } from "./manifests.ts";
import type { Scenario } from "./scenario.ts";

/** Releases `count` canaries and aborts each the instant it shows Paused. Gives their weights once all are aborted. */
export async function abortAsTheyPause(ns: Scenario, count: number) {
  const names = Array.from({ length: count }, (_, index) => `web-${index}`);
  const steps = [{ setWeight: 50 }, { pause: {} }];
  const [statuses, aborts] = [new Map(), new Map()];
  const untilAll = (check) =>
    ns.eventually(() => names.every((name) => check(statuses.get(name))), { timeoutMs: 120_000 });
  ns.defer(
    await ns.lab.cluster.follow("Rollout", { namespace: ns.namespace }, ({ metadata: { name }, status }) => {
      statuses.set(name, status);
      if (status?.phase === "Paused" && !aborts.has(name)) aborts.set(name, ns.abort(name));
    }),
  );
  await Promise.all(names.map((name) => ns.apply(istioCanary({ steps }, { name, replicas: 1 }))));
  await untilAll(({ phase }) => phase === "Healthy");

  await Promise.all(names.map((name) => ns.setImage("web:v2", name)));
  await untilAll(({ phase, abort }) => phase === "Degraded" && abort);
  await Promise.all(aborts.values());
  return (await ns.list("VirtualService")).map((each) => istioWeights(each));
}
