import { expect, it, onTestFinished } from "vitest";
import { abortAsTheyPause } from "../lab/abort-race.ts";
import { startController } from "../lab/controller.ts";
import { Scenario } from "../lab/scenario.ts";
import { startLab } from "../lab/start.ts";

it("takes back all of 100 canaries that are aborted the instant they show Paused", async () => {
  const lab = await startLab();
  onTestFinished(() => lab.stop());
  const ns = await Scenario.open(lab);
  onTestFinished(() => ns.cleanUp());
  ns.adopt(await startController(lab, "default"));
  expect(await abortAsTheyPause(ns, 100)).toEqual(Array.from({ length: 100 }, () => [100, 0]));
});
