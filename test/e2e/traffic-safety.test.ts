/** Outages that progressive delivery is known for: traffic that arrives before capacity, and pods that leave before it. */
import { describe, expect } from "vitest";
import { PROPAGATION_DELAY_MS } from "../lab/controller.ts";
import { it } from "../lab/e2e.ts";
import {
  albCanary,
  albWeights,
  deployment,
  istioCanary,
  istioWeights,
  podTemplate,
  routedCanary,
} from "../lab/manifests.ts";
import {
  expectSeen,
  hashLabel,
  hashOf,
  imageOf,
  movedAtMs,
  podsAt,
  selectorOf,
  subsetCanary,
  subsetHashes,
  untilMessage,
  untilSizes,
} from "./rollouts.ts";

const weightsNow = async (ns) => istioWeights(await ns.get("VirtualService"));
const untilWeights = (ns, weights: number[]) =>
  ns.until("VirtualService", "web", (route) => String(istioWeights(route)) === String(weights));

/** Checks that `later` was written after `earlier`, and no sooner than proxies can have learnt of it. */
function expectDrainBetween(earlier, later) {
  expect(later.version).toBeGreaterThan(earlier.version);
  expect(later.atMs).toBeGreaterThanOrEqual(movedAtMs(earlier.object) + PROPAGATION_DELAY_MS);
}

async function atStep(ns, manifests) {
  await ns.deploy(manifests);
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
}

describe.concurrent("with stable shrunk to one pod of four", () => {
  it.for([
    ["a newer revision", (ns) => ns.setImage("web:v3")],
    ["a rollback", (ns) => ns.setImage("web:v1")],
    ["an abort", (ns) => ns.abort()],
  ])("%s hands traffic back only as stable's pods become available", async ([_name, retreat], { ns }) => {
    const steps = [{ setWeight: 0 }, { pause: {} }, { setWeight: 75 }, { pause: {} }];
    await atStep(ns, istioCanary({ steps, dynamicStableScale: true }));
    await ns.promote();
    await ns.untilPhase("Paused", { step: 3 });
    expect(await ns.replicasByImage()).toEqual({ "web:v1": 1, "web:v2": 3 });
    const [routes, replicaSets] = [await ns.record("VirtualService", "web"), await ns.record("ReplicaSet")];
    const hold = await ns.hold({ image: "web:v1", except: 1 });

    await retreat(ns);
    await untilMessage(ns, "a weight of 75 stays on the canary");
    await untilSizes(ns, { "web:v1": 4, "web:v2": 3 });
    await hold.allow(2);
    await untilWeights(ns, [50, 50]);
    await untilSizes(ns, { "web:v2": 2 });
    await hold.release();
    await untilWeights(ns, [100, 0]);
    await untilSizes(ns, { "web:v2": 0 });

    for (const { object, version } of routes.changes.slice(1)) {
      const [stable, canary] = istioWeights(object);
      expect(podsAt(replicaSets, version, "web:v1").available).toBeGreaterThanOrEqual(stable / 25);
      expect(podsAt(replicaSets, version, "web:v2").size).toBeGreaterThanOrEqual(canary / 25);
    }
  });
});

it.concurrent("relabels a subset only when it is drained and has pods, and waits again before using it", async ({
  ns,
}) => {
  await atStep(ns, subsetCanary({ steps: [{ setWeight: 5 }, { pause: {} }] }));
  const [routes, rules] = [await ns.record("VirtualService", "web"), await ns.record("DestinationRule", "web")];
  const hold = await ns.hold({ image: "web:v3" });
  await ns.setImage("web:v3");
  await untilSizes(ns, { "web:v2": 0, "web:v3": 1 });
  expect(subsetHashes(await ns.get("DestinationRule"))[1]).toBe(await hashOf(ns, "web:v2"));
  await hold.release();
  await ns.untilPhase("Paused");

  await expectSeen(ns, () => routes.values((route) => istioWeights(route)[1]), [5, 0, 5]);
  const newest = await hashOf(ns, "web:v3");
  const relabelling = rules.first((rule) => subsetHashes(rule)[1] === newest);
  expectDrainBetween(
    routes.first((route) => istioWeights(route)[1] === 0),
    relabelling,
  );
  expectDrainBetween(relabelling, routes.changes.at(-1));
});

it.concurrent("leaves a live Deployment's subsets alone until its first ReplicaSet can carry the load", async ({
  ns,
}) => {
  await ns.apply(deployment({ image: "web:v0" }));
  const hold = await ns.hold({ image: "web:v1" });
  await hold.allow(3);
  await ns.apply(subsetCanary({}));
  await ns.until("Rollout", "web", ({ status }) => status.availableReplicas === 3);
  expect(subsetHashes(await ns.get("DestinationRule"))).toEqual([undefined, undefined]);

  await hold.release();
  const { status } = await ns.untilPhase("Healthy");
  expect(subsetHashes(await ns.get("DestinationRule"))).toEqual([status.stableRS, status.stableRS]);
});

it.concurrent("routes to an experiment only while it is ready, and takes the route away before its pods", async ({
  ns,
}) => {
  const template = podTemplate();
  template.spec.containers[0].ports = [{ containerPort: 80 }];
  const templates = [
    { name: "trial", specRef: "canary", weight: 20, metadata: { labels: { arm: "trial" } } },
    { name: "baseline", specRef: "stable" },
  ];
  const steps = [{ experiment: { templates, scaleDownDelaySeconds: 0 } }, { pause: {} }];
  await ns.deploy(istioCanary({ steps }, { replicas: 1, spec: { template } }));
  const [routes, services] = [await ns.record("VirtualService", "web"), await ns.record("Service")];
  const hold = await ns.hold({ labels: { arm: "trial" } });
  await ns.setImage("web:v2");
  const { status } = await ns.until("Rollout", "web", (each) => each.status.canary.currentExperiment);
  const name = status.canary.currentExperiment;
  const { spec } = await ns.until("Experiment", name, (each) => each.status.templateStatuses[0].replicas === 1);
  expect(spec.templates.map((each) => each.template.spec.containers[0].image)).toEqual(["web:v2", "web:v1"]);
  expect(await weightsNow(ns)).toEqual([100, 0]);

  await hold.release();
  await untilWeights(ns, [80, 0, 20]);
  await ns.patchStatus("Rollout", "web", { currentStepIndex: 1 });
  const deletion = await ns.eventually(() => services.changes.find(({ deleted }) => deleted));

  expect(routes.values((route) => istioWeights(route))).toEqual([
    [100, 0],
    [80, 0, 20],
    [100, 0],
  ]);
  expect(deletion.version).toBeGreaterThan(routes.changes.at(-1).version);
  for (const { object } of routes.changes)
    expect(object.spec.http[0].route.every(({ destination }) => destination.host)).toBe(true);
});

it.concurrent.for([
  { router: "Istio", canary: istioCanary, kind: "VirtualService", weightOf: (route) => istioWeights(route)[1] },
  { router: "ALB", canary: albCanary, kind: "Ingress", weightOf: (route) => albWeights(route)["web-canary"] },
])(
  "$router hands over at promotion: weight, drain, selector, propagation, weight",
  async ({ canary, kind, weightOf }, { ns }) => {
    await atStep(ns, canary({ steps: [{ setWeight: 50 }, { pause: {} }], scaleDownDelaySeconds: 0 }, { replicas: 2 }));
    const [routes, stable, replicaSets] = [
      await ns.record(kind, "web"),
      await ns.record("Service", "web-stable"),
      await ns.record("ReplicaSet"),
    ];
    await ns.promote();
    const { status } = await ns.untilPhase("Healthy");

    await expectSeen(ns, () => routes.values(weightOf), [50, 100, 0]);
    const emptied = routes.first((route) => weightOf(route) === 100);
    const repointed = stable.first(({ spec }) => spec.selector[hashLabel] === status.stableRS);
    expectDrainBetween(emptied, repointed);
    expectDrainBetween(repointed, routes.changes.at(-1));
    expectDrainBetween(
      emptied,
      replicaSets.first((each) => imageOf(each) === "web:v1" && each.spec.replicas === 0),
    );
  },
);

it.concurrent("keeps an aborted canary behind its Service until its traffic has drained", async ({ ns }) => {
  await atStep(
    ns,
    istioCanary({ steps: [{ setWeight: 50 }, { pause: {} }], dynamicStableScale: true }, { replicas: 1 }),
  );
  const [routes, canary, replicaSets] = [
    await ns.record("VirtualService", "web"),
    await ns.record("Service", "web-canary"),
    await ns.record("ReplicaSet"),
  ];
  await ns.abort();
  const stableHash = await hashOf(ns, "web:v1");
  const repointed = await ns.eventually(() => canary.first(({ spec }) => spec.selector[hashLabel] === stableHash));
  const removed = await ns.eventually(() => replicaSets.first(({ spec }) => spec.replicas === 0));

  const moved = routes.first((route) => istioWeights(route)[1] === 0);
  expectDrainBetween(moved, repointed);
  expectDrainBetween(moved, removed);
});

it.concurrent.for([2, 8])(
  "touches a Service once it has %i pods, so that its endpoints follow at once",
  async (replicas, { ns }) => {
    const touchedAt = ({ metadata }) => metadata.annotations?.["sluice/pods-changed-at"];
    await ns.deploy(istioCanary({}));
    const [stable, replicaSets] = [await ns.record("Service", "web-stable"), await ns.record("ReplicaSet")];
    await ns.patch("Rollout", "web", { spec: { replicas } });
    const touched = await ns.eventually(() => stable.first(touchedAt));
    const resized = await ns.eventually(() => replicaSets.first(({ status }) => status.availableReplicas === replicas));
    expect(touched.version).toBeGreaterThan(resized.version);

    await ns.delete("Rollout", "web");
    await ns.until("Service", "web-stable", (service) => !touchedAt(service));
  },
);

it.concurrent("postpones all that depends on a switch while the new revision is short of a pod", async ({ ns }) => {
  await ns.deploy(istioCanary({ scaleDownDelaySeconds: 0 }));
  const hold = await ns.hold({ image: "web:v2" });
  await hold.allow(3);
  await ns.setImage("web:v2");
  await ns.until("Rollout", "web", ({ status }) => status.availableReplicas === 7);
  expect([await ns.replicasByImage(), await weightsNow(ns)]).toEqual([{ "web:v1": 4, "web:v2": 4 }, [100, 0]]);
  expect(await selectorOf(ns, "web-stable")).toBe(await hashOf(ns, "web:v1"));
  await hold.release();
  await untilSizes(ns, { "web:v1": 0 });
});

it.concurrent("never leaves a stable Service without pods when there is no router", async ({ ns }) => {
  await ns.deploy(routedCanary({}));
  const [stable, replicaSets] = [await ns.record("Service", "web-stable"), await ns.record("ReplicaSet")];
  await ns.setImage("web:v2");
  await ns.untilPhase("Healthy");
  for (const { version } of replicaSets.changes) {
    const [selected] = stable.at(version).map(({ spec }) => spec.selector[hashLabel]);
    const behind = replicaSets.at(version).find(({ metadata }) => metadata.labels[hashLabel] === selected);
    if (behind) expect(behind.spec.replicas).toBeGreaterThan(0);
  }
  expect(stable.values(({ spec }) => spec.selector[hashLabel])).toEqual([
    await hashOf(ns, "web:v1"),
    await hashOf(ns, "web:v2"),
  ]);
});

it.concurrent("returns all traffic at once on abort to a stable that lost pods by itself, but none to one with no pod", async ({
  ns,
}) => {
  await atStep(ns, istioCanary({ steps: [{ setWeight: 50 }, { pause: {} }] }));
  const hold = await ns.hold({ image: "web:v1" });
  await ns.until("Rollout", "web", ({ status }) => status.availableReplicas === 2);
  await ns.abort();
  const { status } = await ns.untilPhase("Degraded");
  expect(status.message).toMatch(
    /a weight of 50 stays on the canary while stable ReplicaSet .* has 0 of 4 pods available/,
  );

  await hold.allow(1);
  await untilWeights(ns, [100, 0]);
});
