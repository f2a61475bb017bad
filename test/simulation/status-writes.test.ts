import { expect, it } from "vitest";
import { tick } from "./histories.ts";
import { simulate } from "./simulation.ts";

const scale = (replicas, ...ticks) => ({ event: { kind: "scale", replicas }, ticks });
const nothing = (...ticks) => ({ event: { kind: "nothing" }, ticks });

/** The status patches of each turn, for a Rollout whose release of 4 pods has ended. */
async function statusWrites(...turns) {
  const released = nothing(...Array.from({ length: 10 }, () => tick(5000)));
  const history = {
    strategy: { kind: "counted", options: { steps: [] } },
    settings: { replicas: 4 },
    turns: [released, ...turns, nothing()],
  };
  const byTurn = [];
  await simulate(history, (line) => {
    if (line.startsWith(">")) byTurn.push([]);
    const patch = /patch Rollout \S+ (.*)/.exec(line)?.[1];
    if (patch) byTurn.at(-1)?.push(JSON.parse(patch).status);
  });
  return byTurn.slice(2, -1);
}

it("tells of a new size and of its pods in one write", async () => {
  expect(await statusWrites(scale(6, tick(0)))).toMatchObject([[{ phase: "Progressing", replicas: 6 }]]);
});

it("tells of a new size alone when its pods are not counted promptly", async () => {
  const [writes] = await statusWrites(scale(6, tick(0, { podsStarted: 0 })));
  expect(writes).toMatchObject([{ phase: "Progressing" }]);
  expect(writes[0]).not.toHaveProperty("replicas");
});

it("leaves routine progress unwritten under a backlog, for no longer than it is allowed to", async () => {
  const backlogged = (waitMs) => tick(waitMs, { podsStarted: 1, isBacklogged: true });
  const turns = [scale(12, tick(0)), nothing(backlogged(0), backlogged(59_000)), nothing(backlogged(1000))];
  const [, withinLag, atItsEnd] = await statusWrites(...turns);
  expect(withinLag).toEqual([]);
  expect(atItsEnd).toMatchObject([{ availableReplicas: 7 }]);
});
