import { describe, expect } from "vitest";
import { it } from "../lab/e2e.ts";
import { albCanary, albWeights, blueGreen, podTemplate } from "../lab/manifests.ts";
import { Aws, groupArn } from "../traffic/aws.ts";

/** Pods outlast their removal from a target group, as they must whenever they scale in behind an ALB. */
const template = podTemplate();
template.spec.containers[0].lifecycle = { preStop: { sleep: { seconds: 10 } } };
const app = { replicas: 2, spec: { template } };

async function startVerifying(ns) {
  const aws = await Aws.start(ns);
  await ns.startController({ args: ["--aws-verify-target-group"], env: { AWS_ENDPOINT_URL: aws.url } });
  return aws;
}

/** A verified canary of two pods, paused at 50%. */
async function halfway(ns, canary = {}) {
  const aws = await startVerifying(ns);
  await ns.deploy(albCanary({ steps: [{ setWeight: 50 }, { pause: {} }], ...canary }, app));
  await ns.eventually(() => aws.serving("web-stable").length === 2 && aws.weights["web-stable"] === 100);
  aws.outages.clear();
  await ns.setImage("web:v2");
  const { status } = await ns.untilPhase("Paused");
  return { aws, status };
}

const untilWaitingFor = (ns, reason: string) =>
  ns.until("Rollout", "web", ({ status }) => status.message.includes(reason));
const untilGone = (ns, image: string) => ns.eventually(async () => (await ns.replicasByImage())[image] === 0);

describe.concurrent("with --aws-verify-target-group", () => {
  it("traffic stays on the canary's group until the stable group has the new pods, healthy", async ({ ns }) => {
    const { aws, status } = await halfway(ns, { scaleDownDelaySeconds: 0 });
    expect(aws.weights).toEqual({ "web-canary": 50, "web-stable": 50 });
    expect(status.canary.weights.verified).toBe(true);
    expect(status.alb).toMatchObject({
      ingress: "web",
      loadBalancer: { fullName: "web/0123" },
      canaryTargetGroup: { name: "web-canary" },
    });

    aws.stalled.add("web-stable");
    await ns.promote();
    await untilWaitingFor(ns, 'the target group of "web-stable" has 0 of 2 ready pods healthy');
    expect(albWeights(await ns.get("Ingress"))).toEqual({ "web-canary": 100, "web-stable": 0 });

    aws.stalled.clear();
    await ns.untilPhase("Healthy");
    expect(aws.weights).toEqual({ "web-canary": 0, "web-stable": 100 });
    expect(aws.serving("web-stable")).toEqual(["web:v2", "web:v2"]);
    await untilGone(ns, "web:v1");
    expect([...aws.outages]).toEqual([]);
    expect(aws.throttled).toBeGreaterThan(0);
  });

  it("the old pods stay while the listener is behind, and while AWS throttles every call", async ({ ns }) => {
    const { aws } = await halfway(ns, { dynamicStableScale: true });
    aws.stalled.add("listener");
    await ns.promote();
    const { status } = await untilWaitingFor(ns, 'the listener gives "web-canary" a weight of 50, not 100');
    expect(status.canary.weights.verified).toBe(false);
    aws.throttleEvery = 1;
    aws.stalled.clear();
    await untilWaitingFor(ns, "Rate exceeded");
    expect(await ns.replicasByImage()).toEqual({ "web:v1": 1, "web:v2": 2 });

    aws.throttleEvery = 7;
    await ns.untilPhase("Healthy");
    await untilGone(ns, "web:v1");
    expect([...aws.outages]).toEqual([]);
  });

  it("blue-green keeps the old pods until the active Service's target group has the new ones", async ({ ns }) => {
    const aws = await startVerifying(ns);
    const spec = {
      serviceRef: { name: "web-active", port: 80 },
      targetGroupARN: groupArn("web-active"),
      targetType: "ip",
    };
    const binding = {
      apiVersion: "elbv2.k8s.aws/v1beta1",
      kind: "TargetGroupBinding",
      metadata: { name: "web" },
      spec,
    };
    await ns.deploy(binding, blueGreen({ scaleDownDelaySeconds: 0 }, app));
    await ns.eventually(() => aws.serving("web-active").length === 2);
    aws.stalled.add("web-active");
    await ns.setImage("web:v2");
    await untilWaitingFor(ns, 'the target group of "web-active" has 0 of 2 ready pods registered');
    expect(await ns.replicasByImage()).toEqual({ "web:v1": 2, "web:v2": 2 });

    aws.stalled.clear();
    await untilGone(ns, "web:v1");
    expect(aws.serving("web-active")).toEqual(["web:v2", "web:v2"]);
  });

  it("an abort waits for the listener, but not for the health of the pods that it leaves", async ({ ns }) => {
    const { aws } = await halfway(ns, { abortScaleDownDelaySeconds: 1 });
    aws.unhealthyImage = "web:v2";
    aws.stalled.add("listener");
    await ns.abort();
    await ns.untilPhase("Degraded");
    expect(albWeights(await ns.get("Ingress"))).toEqual({ "web-canary": 0, "web-stable": 100 });
    await untilWaitingFor(ns, 'the listener gives "web-canary" a weight of 50, not 0');
    expect(await ns.replicasByImage()).toEqual({ "web:v1": 2, "web:v2": 1 });

    aws.stalled.clear();
    await untilGone(ns, "web:v2");
    expect(aws.weights["web-canary"]).toBe(0);
  });
});
