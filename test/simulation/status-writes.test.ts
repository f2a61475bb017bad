import { expect, it } from "vitest";
import { tick } from "./histories.ts";
import { simulate } from "./simulation.ts";

const scale = (replicas, ...ticks) => ({ event: { kind: "scale", replicas }, ticks });
const nothing = (...ticks) => ({ event: { kind: "nothing" }, ticks });
const backlogged = (waitMs, podsStarted) => tick(waitMs, { podsStarted, isBacklogged: true });

/** The status patches of a Rollout of 4 pods: those of its first deploy, of its first release, and of each turn. */
async function allStatusWrites({ firstTicks = [], turns = [] }) {
  const history = {
    strategy: { kind: "counted", options: { steps: [] } },
    settings: { replicas: 4 },
    firstTicks,
    turns,
  };
  const byTurn = [[]];
  await simulate(history, (line) => {
    if (line.startsWith(">")) byTurn.push([]);
    const patch = /patch Rollout \S+ (\{"status".*)/.exec(line)?.[1];
    if (patch) byTurn.at(-1).push(JSON.parse(patch).status);
  });
  return byTurn;
}

/** Those of each turn, once the release has ended. */
async function statusWrites(...turns) {
  const released = nothing(...Array.from({ length: 10 }, () => tick(5000)));
  return (await allStatusWrites({ turns: [released, ...turns, nothing()] })).slice(3, -1);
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
  const turns = [scale(12, tick(0)), nothing(backlogged(0, 1), backlogged(59_000, 1)), nothing(backlogged(1000, 1))];
  const [, withinLag, atItsEnd] = await statusWrites(...turns);
  expect(withinLag).toEqual([]);
  expect(atItsEnd).toMatchObject([{ availableReplicas: 7 }]);
});

it("tells of a whole first deploy in one write under a backlog, and keeps the time at which it began", async () => {
  const [writes] = await allStatusWrites({ firstTicks: [backlogged(0, 0), backlogged(20_000, 4)] });
  const duration = { rolloutStartedAt: "2030-01-01T00:00:00Z", finishedAt: "2030-01-01T00:00:20Z" };
  expect(writes).toMatchObject([{ phase: "Healthy", duration }]);
});

it("records the first revision as stable once it has an available pod, even under a backlog", async () => {
  const [[first]] = await allStatusWrites({ firstTicks: [backlogged(0, 0), backlogged(1000, 1)] });
  expect(first).toMatchObject({ phase: "Progressing", availableReplicas: 1, stableRS: expect.any(String) });
});

it("tells of a first deploy at once when there is no backlog", async () => {
  const [[first]] = await allStatusWrites({ firstTicks: [tick(0, { podsStarted: 0 })] });
  expect(first.phase).toBe("Progressing");
  expect(first).not.toHaveProperty("availableReplicas");
});
