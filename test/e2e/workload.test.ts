/** A Rollout's dealings with its pods, its neighbours and the tools around it. */
import { expect } from "vitest";
import { it } from "../lab/e2e.ts";
import { blueGreen, deployment, istioCanary, podTemplate, rollout } from "../lab/manifests.ts";
import { hashLabel, hashOf, replicaSetOf, untilMessage } from "./rollouts.ts";

const uidsOf = async (ns) => (await ns.list("Pod")).map(({ metadata }) => metadata.uid).toSorted();
const referringTo = (workloadRef: object) => ({
  spec: { template: undefined, workloadRef: { name: "web", ...workloadRef } },
});

it.concurrent("sends no request for a settled Rollout, even when woken or restarted", async ({ ns }) => {
  const first = await ns.startController();
  await ns.deploy(istioCanary({ steps: [{ setWeight: 50 }], scaleDownDelaySeconds: 0 }, { replicas: 2 }));
  await ns.setImage("web:v2");
  await ns.until(
    "Rollout",
    "web",
    ({ metadata, status }) =>
      metadata.generation === 2 &&
      status.observedGeneration === "2" &&
      status.conditions.some(({ reason }) => reason === "NewReplicaSetAvailable"),
  );
  await first.stop();

  // The controllers of other tests look up a Rollout that is not theirs when its Service changes.
  const requests = () => ns.requests({ user: first.user });
  const before = requests().length;
  await ns.startController();
  await ns.patch("Service", "web-stable", { metadata: { labels: { team: "checkout" } } });
  await ns.patch("VirtualService", "web", { metadata: { labels: { team: "checkout" } } });
  // Another Rollout's whole release is the clock.
  await ns.deploy(rollout({ canary: { steps: [{ pause: { duration: 2 } }] } }, { name: "clock", replicas: 1 }));
  await ns.setImage("web:v2", "clock");
  await ns.untilPhase("Healthy", { name: "clock" });

  const since = requests().slice(before);
  expect(since.filter(({ name = "" }) => name.startsWith("clock"))).not.toEqual([]);
  const isStartUp = ({ name, verb }) => ["watch", "list"].includes(verb) || name === "argo-rollouts-config";
  expect(
    since.filter((each) => !each.name?.startsWith("clock") && each.resource !== "leases" && !isStartUp(each)),
  ).toEqual([]);
  expect(since.filter(({ resource }) => resource === "pods")).toEqual([]);
});

it.concurrent("scales through the scale subresource, which counts every pod of a canary", async ({ ns }) => {
  const [virtualService, stable, canary, web] = istioCanary({ steps: [{ setWeight: 50 }, { pause: {} }] });
  await ns.deploy(virtualService, stable, canary, { ...web, spec: { ...web.spec, replicas: undefined } });
  expect((await ns.get("Rollout")).spec.replicas).toBe(1);
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  await ns.kubectl("scale rollout web --replicas=4");
  await ns.until("Rollout", "web", ({ status }) => status.availableReplicas === 6 && status.currentStepIndex === 1);

  const scale = JSON.parse((await ns.kubectl("get rollout web --subresource=scale -o json")).stdout);
  expect(scale).toMatchObject({ spec: { replicas: 4 }, status: { replicas: 6, selector: "app=web" } });
});

it.concurrent("clears the field tracking of a ReplicaSet that it patches, and not that of its Services", async ({
  ns,
}) => {
  await ns.deploy(blueGreen({}, { replicas: 1 }));
  await ns.kubectl("scale rollout web --replicas=2");
  await ns.until("Rollout", "web", ({ status }) => status.availableReplicas === 2);
  expect((await replicaSetOf(ns, "web:v1")).metadata.managedFields).toBeUndefined();
  expect((await ns.get("Service", "web-active")).metadata.managedFields).toHaveLength(2);
});

it.concurrent("restarts pods through evictions, so a PodDisruptionBudget holds", async ({ ns }) => {
  await ns.deploy(rollout({ canary: {} }, { replicas: 2 }));
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "web" },
    spec: { minAvailable: 2, selector: { matchLabels: { app: "web" } } },
  };
  await ns.apply(budget);
  const before = await uidsOf(ns);
  const restartAt = new Date(Date.now() + 1000).toISOString().replace(/\.\d+/, "");
  await ns.patch("Rollout", "web", { spec: { restartAt } });
  await untilMessage(ns, "disruption budget");
  expect(await uidsOf(ns)).toEqual(before);

  const replicaSets = await ns.record("ReplicaSet");
  await ns.kubectl("delete poddisruptionbudget web");
  await ns.until("Rollout", "web", ({ status }) => status.restartedAt === restartAt && status.phase === "Healthy");
  await ns.eventually(async () => !(await uidsOf(ns)).some((uid) => before.includes(uid)));
  expect(Math.min(...replicaSets.values(({ status }) => status.availableReplicas ?? 0))).toBeGreaterThan(0);
});

it.concurrent.for([
  ["never", 2],
  ["onsuccess", 0],
  ["progressively", 0],
])(
  "takes its template from a Deployment, which scaleDown: %s leaves with %i pods",
  async ([scaleDown, left], { ns }) => {
    const source = { ...deployment({ replicas: 2 }), spec: { ...deployment().spec, replicas: 2 } };
    await ns.apply(source);
    const sizes = await ns.record("Deployment", "web");
    await ns.deploy(
      blueGreen({}, { replicas: 2, ...referringTo({ apiVersion: "apps/v1", kind: "Deployment", scaleDown }) }),
    );
    await ns.until("Deployment", "web", ({ spec }) => spec.replicas === left);

    const { metadata } = await ns.patch("Deployment", "web", { spec: { template: podTemplate("web", "web:v2") } });
    const { spec, status } = await ns.until(
      "Rollout",
      "web",
      (each) =>
        each.status.workloadObservedGeneration === String(metadata.generation) && each.status.phase === "Healthy",
    );
    expect(spec).not.toHaveProperty("template");
    expect((await ns.get("ReplicaSet", `web-${status.stableRS}`)).spec.template.spec.containers[0].image).toBe(
      "web:v2",
    );
    expect(sizes.values((each) => each.spec.replicas)).toEqual(
      scaleDown === "progressively" ? [2, 1, 0] : [...new Set([2, left])],
    );
    expect((await ns.events()).map(({ reason }) => reason)).not.toContain("SharedSelector");
  },
);

it.concurrent("takes its template from a PodTemplate", async ({ ns }) => {
  await ns.apply({ apiVersion: "v1", kind: "PodTemplate", metadata: { name: "web" }, template: podTemplate() });
  await ns.deploy(rollout({ canary: {} }, referringTo({ apiVersion: "v1", kind: "PodTemplate" })));
  expect(await ns.replicasByImage()).toEqual({ "web:v1": 4 });
});

it.concurrent("warns once of a Deployment that runs the same pods", async ({ ns }) => {
  await ns.deploy(rollout({ canary: {} }, { replicas: 1 }));
  await ns.apply(deployment({ replicas: 1 }));
  const warnings = async () => (await ns.events()).filter(({ reason }) => reason === "SharedSelector");
  await ns.eventually(async () => (await warnings()).length > 0);
  await ns.setImage("web:v2");
  await ns.untilPhase("Healthy");
  expect(await warnings()).toEqual([
    expect.objectContaining({ type: "Warning", count: 1, message: expect.stringContaining('Deployment "web"') }),
  ]);
});

it.concurrent("hands its Services back when deleted, and adopts its orphans when created again", async ({ ns }) => {
  const manifests = istioCanary({ steps: [{ pause: {} }] }, { replicas: 2 });
  await ns.deploy(manifests);
  const pods = await uidsOf(ns);
  await ns.kubectl("delete rollout web --cascade=orphan");
  for (const name of ["web-stable", "web-canary"]) {
    const { metadata } = await ns.until("Service", name, ({ spec }) => !(hashLabel in spec.selector));
    expect(metadata.annotations ?? {}).toEqual({});
  }

  const { status } = await ns.deploy(manifests.at(-1));
  expect(status.stableRS).toBe(await hashOf(ns, "web:v1"));
  expect(await uidsOf(ns)).toEqual(pods);
});

it.concurrent("leaves alone the Rollouts and Services of another controller instance", async ({ ns }) => {
  const controller = await ns.startController();
  const { status } = await ns.deploy(blueGreen({}, { replicas: 1 }));
  await controller.stop();
  // The shared controller sees the Services, and no Rollout of its own behind their marks.
  await ns.eventually(() =>
    ns.requests({ verb: "get", resource: "rollouts" }).some(({ user }) => user !== controller.user),
  );
  expect((await ns.get("Service", "web-active")).spec.selector[hashLabel]).toBe(status.stableRS);
  expect(ns.requests().filter(({ user, verb }) => user !== controller.user && verb !== "get")).toEqual([]);
});
