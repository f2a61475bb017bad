import { expect } from "vitest";
import { abortAsTheyPause } from "../lab/abort-race.ts";
import { it } from "../lab/e2e.ts";

it("takes back all of 10 canaries that are aborted the instant they show Paused", async ({ ns }) => {
  expect(await abortAsTheyPause(ns, 10)).toEqual(Array.from({ length: 10 }, () => [100, 0]));
});
