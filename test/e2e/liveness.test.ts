/** Ways in which a release is known to get stuck, go deaf, or damage the objects around it. */
import { expect } from "vitest";
import { it } from "../lab/e2e.ts";
import { albCanary, blueGreen, istioCanary, istioWeights, rollout, service, virtualService } from "../lab/manifests.ts";
import {
  expectSeen,
  hashLabel,
  hashOf,
  replicaSetOf,
  selectorOf,
  subsetCanary,
  untilMessage,
  untilSizes,
} from "./rollouts.ts";

const halfThenPause = [{ setWeight: 50 }, { pause: {} }];
const header = { setHeaderRoute: { name: "beta", match: [{ headerName: "x-beta", headerValue: { exact: "yes" } }] } };
const withHeaderRoute = {
  steps: [{ setCanaryScale: { replicas: 1 } }, header, { pause: {} }],
  trafficRouting: {
    istio: { virtualService: { name: "web", routes: ["primary"] } },
    managedRoutes: [{ name: "beta" }],
  },
};
const routeNames = ({ spec }) => spec.http.map(({ name }) => name);

async function breakStable(ns) {
  await ns.hold({ image: "web:v1" });
  const hash = await hashOf(ns, "web:v1");
  await ns.until("ReplicaSet", `web-${hash}`, ({ status }) => !status.availableReplicas);
}

it.concurrent("finishes revisions that replace each other while others keep writing to the same objects", async ({
  ns,
}) => {
  const names = ["a", "b", "c"];
  await Promise.all(names.map((name) => ns.deploy(istioCanary({ steps: [{ setWeight: 50 }] }, { name, replicas: 2 }))));
  const phases = await ns.record("Rollout");
  for (const image of ["web:v2", "web:v3", "web:v4"]) {
    await Promise.all(names.map((name) => ns.setImage(image, name)));
    for (const kind of ["ReplicaSet", "VirtualService", "Rollout"]) {
      const touch = ({ metadata }) => ns.patch(kind, metadata.name, { metadata: { annotations: { touched: image } } });
      await Promise.all((await ns.list(kind)).map(touch));
    }
  }
  for (const name of names) {
    const { status } = await ns.untilPhase("Healthy", { name });
    expect((await ns.get("ReplicaSet", `${name}-${status.stableRS}`)).spec.template.spec.containers[0].image).toBe(
      "web:v4",
    );
  }
  expect(phases.values(({ status }) => status.phase)).not.toContain("Degraded");
});

it.concurrent("times out, aborts and takes a newer revision while a subset's pods never become ready", async ({
  ns,
}) => {
  await ns.deploy(subsetCanary({ steps: halfThenPause }, { replicas: 2 }));
  await ns.patch("Rollout", "web", { spec: { progressDeadlineSeconds: 1 } });
  await ns.setImage("web:error");
  await untilMessage(ns, "ProgressDeadlineExceeded");
  await ns.abort();
  await untilMessage(ns, "RolloutAborted");
  await ns.setImage("web:v3");
  await ns.untilPhase("Paused");
  expect(istioWeights(await ns.get("VirtualService"))).toEqual([50, 50]);
});

it.concurrent.for([
  ["no router", rollout({ canary: { steps: halfThenPause } })],
  ["a router", istioCanary({ steps: halfThenPause })],
  ["blue-green", blueGreen({ autoPromotionEnabled: false })],
])("releases a fix past a broken stable with %s", async ([_name, manifests], { ns }) => {
  await ns.deploy(manifests);
  await breakStable(ns);
  for (const image of ["web:v2", "web:v3"]) {
    await ns.setImage(image);
    await ns.untilPhase("Paused");
  }
  await ns.promote();
  expect((await ns.untilPhase("Healthy")).status.stableRS).toBe(await hashOf(ns, "web:v3"));
});

it.concurrent("names stable at the deadline when it is stable that cannot grow, and then goes on without it", async ({
  ns,
}) => {
  await ns.deploy(
    istioCanary({
      steps: [{ setWeight: 25 }, { pause: {} }, { setWeight: 75 }, { pause: {} }],
      dynamicStableScale: true,
    }),
  );
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused", { step: 1 });
  await ns.promote();
  await ns.untilPhase("Paused", { step: 3 });
  await ns.hold({ image: "web:v1", except: 1 });
  const history = await ns.record("Rollout", "web");
  await ns.setImage("web:v3");
  // Until its own pod has joined stable's one and the three of web:v2, the new revision would be to blame.
  await ns.until("Rollout", "web", ({ status }) => status.updatedReplicas === 1 && status.availableReplicas === 5);
  await ns.patch("Rollout", "web", { spec: { progressDeadlineSeconds: 1 } });
  const { status } = await ns.untilPhase("Paused", { step: 1 });

  const blame = `ReplicaSet "web-${await hashOf(ns, "web:v1")}" has timed out progressing.`;
  await ns.eventually(() => history.first((each) => each.status.message?.includes(blame)));
  expect(status.canary.weights.canary).toMatchObject({ weight: 75, podTemplateHash: await hashOf(ns, "web:v3") });
});

it.concurrent("scales while a switch is put off, and while paused by hand, without disturbing the step", async ({
  ns,
}) => {
  await ns.deploy(istioCanary({ steps: halfThenPause }));
  const hold = await ns.hold({ image: "web:v2" });
  await ns.setImage("web:v2");
  await untilSizes(ns, { "web:v2": 2 });
  await ns.patch("Rollout", "web", { spec: { replicas: 6 } });
  await untilSizes(ns, { "web:v1": 6, "web:v2": 3 });
  await hold.release();
  await ns.untilPhase("Paused");

  await ns.patch("Rollout", "web", { spec: { paused: true } });
  for (const replicas of [8, 2]) {
    await ns.patch("Rollout", "web", { spec: { replicas } });
    await untilSizes(ns, { "web:v1": replicas, "web:v2": replicas / 2 });
  }
  expect((await ns.untilPhase("Paused")).status).toMatchObject({ currentStepIndex: 1, message: "manually paused" });
  expect(istioWeights(await ns.get("VirtualService"))).toEqual([50, 50]);
});

it.concurrent("drops an abort of a promoted Rollout with one write, and touches nothing", async ({ ns }) => {
  await ns.deploy(istioCanary({ steps: halfThenPause }));
  const versions = async () =>
    [...(await ns.list("ReplicaSet")), await ns.get("VirtualService")].map(({ metadata }) => metadata.generation);
  const before = await versions();
  const history = await ns.record("Rollout", "web");
  await ns.abort();
  await ns.until("Rollout", "web", ({ status }) => !status.abort);
  await ns.patch("Rollout", "web", { metadata: { labels: { barrier: "passed" } } });
  await ns.eventually(() => history.first(({ metadata }) => metadata.labels?.barrier));

  expect(history.values(({ status }) => status.phase)).toEqual(["Healthy"]);
  expect(history.values(({ status }) => JSON.stringify(status))).toHaveLength(3);
  expect(await versions()).toEqual(before);
});

it.concurrent("has exactly the header routes of the current revision's steps", async ({ ns }) => {
  await ns.deploy(istioCanary(withHeaderRoute));
  const routes = await ns.record("VirtualService", "web");
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  const hold = await ns.hold({ image: "web:v3" });
  await ns.setImage("web:v3");
  await untilSizes(ns, { "web:v2": 0 });
  expect(routeNames(await ns.get("VirtualService"))).toEqual(["primary"]);
  await hold.release();
  await ns.untilPhase("Paused");
  await expectSeen(ns, () => routes.values(routeNames), [
    ["primary"],
    ["beta", "primary"],
    ["primary"],
    ["beta", "primary"],
  ]);
});

it.concurrent("writes a header route before its step is done, also when replicas and image change together", async ({
  ns,
}) => {
  await ns.deploy(istioCanary(withHeaderRoute, { replicas: 2 }));
  await ns.hold({ image: "web:v1", except: 2 });
  await ns.apply(istioCanary(withHeaderRoute, { replicas: 4, image: "web:v2" }).at(-1));
  await ns.untilPhase("Paused");
  expect(routeNames(await ns.get("VirtualService"))).toEqual(["beta", "primary"]);
});

it.concurrent("keeps all of a VirtualService that is not its own, and repairs a reset", async ({ ns }) => {
  const written = virtualService();
  const match = [{ withoutHeaders: { "x-internal": {} } }];
  Object.assign(written.spec.http[0], { match, retries: { attempts: 3, perTryTimeout: "2s" } });
  written.spec.http.push({ name: "legacy", route: [{ destination: { host: "legacy" } }] });
  await ns.deploy(written, istioCanary({ steps: halfThenPause }).slice(1));
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  await ns.patch("VirtualService", "web", { spec: written.spec });
  const repaired = await ns.until("VirtualService", "web", (route) => istioWeights(route)[1] === 50);

  for (const destination of written.spec.http[0].route) destination.weight = 50;
  expect(repaired.spec).toEqual(written.spec);
});

it.concurrent("moves every pod's labels with its role, though one pod refuses", async ({ ns }) => {
  const roles = {
    canaryMetadata: { labels: { role: "canary", trial: "yes" } },
    stableMetadata: { labels: { role: "stable" } },
  };
  await ns.deploy(rollout({ canary: { steps: [{ setWeight: 100 }, { pause: {} }], ...roles } }, { replicas: 12 }));
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  const selector = `${hashLabel}=${await hashOf(ns, "web:v2")}`;
  const podsBefore = await ns.list("Pod", selector);
  const stubborn = podsBefore[0].metadata.name;
  await refuseUpdates(ns, stubborn);

  await ns.promote();
  await untilMessage(ns, `cannot patch Pod ${ns.namespace}/${stubborn}`);
  expect((await ns.list("Pod", "role=canary")).map(({ metadata }) => metadata.name)).toEqual([stubborn]);
  await ns.kubectl(`delete validatingadmissionpolicybinding ${ns.namespace}`);
  await ns.untilPhase("Healthy");

  const pods = await ns.list("Pod", `${selector},role=stable,!trial`);
  expect(pods.map(({ metadata }) => metadata.uid)).toEqual(podsBefore.map(({ metadata }) => metadata.uid));
  expect((await replicaSetOf(ns, "web:v2")).spec.template.metadata.labels).toMatchObject({ role: "stable" });
});

async function refuseUpdates(ns, podName: string) {
  const policy = (kind: string, spec: object) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind,
    metadata: { name: ns.namespace },
    spec,
  });
  await ns.apply(
    policy("ValidatingAdmissionPolicy", {
      matchConstraints: {
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns.namespace } },
        resourceRules: [
          {
            apiGroups: [""],
            apiVersions: ["v1"],
            operations: ["UPDATE"],
            resources: ["pods"],
            resourceNames: [podName],
          },
        ],
      },
      validations: [{ expression: "false" }],
    }),
    policy("ValidatingAdmissionPolicyBinding", { policyName: ns.namespace, validationActions: ["Deny"] }),
  );
  const probe = () => ns.patch("Pod", podName, { metadata: { annotations: { probe: String(Date.now()) } } });
  await ns.eventually(() =>
    probe().then(
      () => false,
      () => true,
    ),
  );
}

it.concurrent("keeps the fixed Services on live pods beside ping-pong", async ({ ns }) => {
  const pingPong = { pingService: "ping", pongService: "pong" };
  const trafficRouting = { alb: { ingress: "web", servicePort: 80, rootService: "web-stable" } };
  await ns.deploy(
    service("ping"),
    service("pong"),
    albCanary({ pingPong, trafficRouting, scaleDownDelaySeconds: 0 }, { replicas: 1 }),
  );
  await ns.setImage("web:v2");
  const { status } = await ns.untilPhase("Healthy");
  for (const name of ["web-stable", "web-canary"]) expect(await selectorOf(ns, name)).toBe(status.stableRS);
});

it.concurrent("gets through a hundred steps that need no new pod", async ({ ns }) => {
  const steps = Array.from({ length: 100 }, (_, index) => ({ setWeight: index + 1 }));
  await ns.deploy(istioCanary({ steps }, { replicas: 1 }));
  await ns.setImage("web:v2");
  await ns.untilPhase("Healthy");
  expect((await ns.get("VirtualService")).metadata.generation).toBe(102);
});
