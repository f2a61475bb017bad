import { expect, it } from "vitest";
import { explore } from "./explore.ts";
import { tick } from "./histories.ts";
import { simulate } from "./simulation.ts";

it("keeps every safety rule through random histories, and settles", async () => {
  expect(await explore({ seed: 1, histories: 500 })).toEqual({ passed: 500 });
});

it("sends no late proxy to a broken stable when a reset route has put traffic on the revision before it", async () => {
  const history = {
    strategy: { kind: "istioHosts", options: { steps: [] } },
    settings: { replicas: 1 },
    turns: [
      { event: { kind: "losePod", index: 0 }, ticks: [tick(0, { lagging: "replicasets" }), tick(0)] },
      { event: { kind: "breakStable" }, ticks: [] },
      { event: { kind: "release", image: "v3" }, ticks: [] },
      { event: { kind: "resetRoute" }, ticks: [tick(5000, { lagging: "rollouts" })] },
    ],
  };
  await expect(simulate(history)).resolves.toBeUndefined();
});

it("keeps the pods of a shrunk stable that takes all traffic back just as the Rollout is scaled in", async () => {
  const history = {
    strategy: { kind: "istioHosts", options: { steps: [{ setWeight: 50 }], dynamicStableScale: true } },
    settings: { replicas: 4 },
    turns: [
      { event: { kind: "nothing" }, ticks: [tick(0), tick(0), tick(40_000)] },
      { event: { kind: "release", image: "never-ready" }, ticks: [] },
      { event: { kind: "scale", replicas: 2 }, ticks: [] },
    ],
  };
  await expect(simulate(history)).resolves.toBeUndefined();
});

it("settles when a broken stable is shrunk in stages to nothing, and then regrows", async () => {
  const history = {
    strategy: { kind: "counted", options: { steps: [{ setWeight: 56 }], maxUnavailable: 1 } },
    settings: { replicas: 4 },
    turns: [
      { event: { kind: "breakStable" }, ticks: [tick(0), tick(0)] },
      {
        event: { kind: "release", image: "never-ready" },
        ticks: [tick(0, { podsStarted: 0, fault: { kind: "refusal", atWrite: 2 } })],
      },
    ],
  };
  await expect(simulate(history)).resolves.toBeUndefined();
});

it("goes back at once when an abort overtakes a promotion that keeps no old revision", async () => {
  const postPromotionAnalysis = { templates: [{ templateName: "check" }] };
  const history = {
    strategy: { kind: "blueGreen", options: { scaleDownDelayRevisionLimit: 0, postPromotionAnalysis } },
    settings: { replicas: 2 },
    turns: [
      { event: { kind: "nothing" }, ticks: [tick(0), tick(0), tick(0)] },
      {
        event: { kind: "verdict", phase: "Successful" },
        ticks: [tick(5000, { fault: { kind: "abort", atWrite: 0 } }), tick(0), tick(0, { podsStarted: 1 })],
      },
    ],
  };
  await expect(simulate(history)).resolves.toBeUndefined();
});
