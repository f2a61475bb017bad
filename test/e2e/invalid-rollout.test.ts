import { expect } from "vitest";
import { it } from "../lab/e2e.ts";
import { analysisTemplate, istioCanary, istioWeights, rollout } from "../lab/manifests.ts";
import { untilMessage } from "./rollouts.ts";

it.concurrent("names every faulty field, changes nothing, and delays no other Rollout", async ({ ns }) => {
  const steps = [{ setWeight: 150 }, { pause: { duration: "soon" } }];
  const invalid = rollout({ canary: { steps, maxSurge: 0, maxUnavailable: 0 } }, { name: "bad" });
  invalid.spec.template.spec.containers[0].resources = { requests: { cpu: "lots" } };
  await ns.apply(invalid);
  await ns.deploy(rollout({ canary: {} }));
  const { status } = await ns.untilPhase("Degraded", { name: "bad" });

  expect(status.conditions).toEqual([expect.objectContaining({ type: "InvalidSpec", status: "True" })]);
  for (const path of [
    "spec.strategy.canary.steps[0].setWeight",
    "spec.strategy.canary.steps[1].pause.duration",
    "spec.strategy.canary.maxSurge",
    "spec.template.spec.containers[0].resources.requests",
  ]) {
    expect(status.message).toContain(path);
  }
  const touched = ns.requests().filter(({ uri }) => uri.replace(ns.namespace, "").includes("bad"));
  expect(touched.map(({ verb, uri }) => `${verb} ${uri.replace(/.*\/rollouts\/|\?.*/g, "")}`)).toEqual([
    "patch bad/status",
  ]);
  expect(await ns.list("ReplicaSet", "app=bad")).toEqual([]);
});

it.concurrent("tells a Rollout with only a strategy what it lacks", async ({ ns }) => {
  const tutorial =
    "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\nspec: {strategy: {canary: {steps: [{setWeight: 10}]}}}\n";
  await ns.kubectl("apply -f -", { input: tutorial });
  const { status } = await ns.untilPhase("Degraded");
  expect(status.message).toMatch(/spec\.selector: is required.*spec\.template: is required/);
});

it.concurrent("recovers as each missing object appears", async ({ ns }) => {
  const [virtualService, stable, canary, web] = istioCanary({
    steps: [{ analysis: { templates: [{ templateName: "check" }] } }],
  });
  await ns.apply(web);
  const { status } = await ns.untilPhase("Degraded");
  expect(status.message).toMatch(
    /steps\[0\]\.analysis: .*check.*stableService: Service "web-stable" not found.*virtualService/,
  );

  await ns.apply(virtualService, stable, canary);
  await ns.apply(
    analysisTemplate("check", { metrics: [{ name: "up", provider: { web: { url: "http://127.0.0.1:1" } } }] }),
  );
  expect((await ns.untilPhase("Healthy")).status.conditions.map(({ type }) => type)).not.toContain("InvalidSpec");
});

it.concurrent.for([
  [
    "a broken template",
    (ns) => ns.patch("Rollout", "web", { spec: { template: { spec: { restartPolicy: "Never" } } } }),
  ],
  ["a deleted canary Service", (ns) => ns.delete("Service", "web-canary")],
])("can still be aborted after %s", async ([_name, spoil], { ns }) => {
  await ns.deploy(istioCanary({ steps: [{ setWeight: 50 }, { pause: {} }] }));
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  await spoil(ns);
  await untilMessage(ns, "InvalidSpec");
  expect(istioWeights(await ns.get("VirtualService"))).toEqual([50, 50]);

  await ns.abort();
  await ns.until("Rollout", "web", ({ status }) => status.abortedAt);
  expect(istioWeights(await ns.get("VirtualService"))).toEqual([100, 0]);
});

it.concurrent("says in status why a ReplicaSet cannot be created", async ({ ns }) => {
  const unknownToUs = rollout({ canary: {} });
  unknownToUs.spec.template.spec.hostAliases = [{ ip: "not an address" }];
  await ns.apply(unknownToUs);
  const { status } = await untilMessage(ns, "hostAliases[0].ip");
  expect(status.conditions).toContainEqual(
    expect.objectContaining({ status: "False", reason: "ReplicaSetCreateError" }),
  );
  await ns.eventually(async () => (await ns.events()).some(({ reason }) => reason === "ReplicaSetCreateError"));
});

it.concurrent("warns of a misspelt pod field, which the API server drops", async ({ ns }) => {
  const misspelt = rollout({ canary: {} }, { replicas: 1 });
  misspelt.spec.template.spec.containers[0].readynessProbe = {};
  await ns.deploy(misspelt);
  const warning = await ns.eventually(async () => (await ns.events()).find(({ reason }) => reason === "UnknownField"));
  expect(warning.message).toContain("containers[0].readynessProbe");
});
