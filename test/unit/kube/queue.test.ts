import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { type Outcome, WorkQueue } from "../../../src/kube/queue.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const advance = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const work = () => new Promise<void>((resolve) => setTimeout(resolve, 100));

/** Each reconcile takes 100 ms. */
function open(concurrency: number, outcome: (turns: number) => Outcome = () => ({})) {
  const started: string[] = [];
  const queue = new WorkQueue({
    concurrency,
    async reconcile(key, { urgent }) {
      started.push(urgent ? `${key}!` : key);
      await work();
      return outcome(started.length);
    },
  });
  return { queue, started };
}

it("merges duplicates, and runs urgent keys, then changes, then the start-up list", async () => {
  const { queue, started } = open(1);
  for (const key of ["a", "b", "c", "d"]) queue.add(key, "startup");
  queue.add("c");
  queue.add("d", "urgent");
  queue.add("d");
  await advance(1000);
  expect(started).toEqual([]);
  queue.start();
  await advance(1000);
  expect(started).toEqual(["d!", "c", "a", "b"]);
});

it("starts an urgent key without a free worker, but never beside itself", async () => {
  const { queue, started } = open(1);
  queue.start();
  queue.add("a");
  await advance(10);
  queue.add("a", "urgent");
  queue.add("b", "urgent");
  await advance(10);
  expect(started).toEqual(["a", "b!"]);
  await advance(1000);
  expect(started).toEqual(["a", "b!", "a!"]);
});

it("gets through the start-up list under constant change", async () => {
  const { queue, started } = open(1, () => (queue.add("busy"), {}));
  queue.add("idle", "startup");
  queue.add("busy");
  queue.start();
  await advance(1000);
  expect(started).toContain("idle");
});

it.each([1000, 40 * 86_400_000])("wakes a key %i ms later, and not before", async (delayMs) => {
  const wakeAtMs = Date.now() + delayMs;
  const { queue, started } = open(1, (turns) => (turns === 1 ? { wakeAtMs } : {}));
  queue.start();
  queue.add("a");
  await advance(delayMs - 1);
  expect(started).toEqual(["a"]);
  await advance(1);
  expect(started).toEqual(["a", "a"]);
});

it("drops a key's timer when a later reconcile wants none", async () => {
  const { queue, started } = open(1, (turns) => (turns === 1 ? { wakeAtMs: Date.now() + 1000 } : {}));
  queue.start();
  queue.add("a");
  await advance(200);
  queue.add("a");
  await advance(5000);
  expect(started).toEqual(["a", "a"]);
});

it.each([
  ["change", "a", 30_000],
  ["urgent", "a!", 2000],
] as const)("retries a failing %s key as that, with a growing and bounded delay", async (priority, mark, maxMs) => {
  const { queue, started } = open(1, () => expect.unreachable());
  queue.start();
  queue.add("a", priority);
  await advance(120_000);
  started.length = 0;
  await advance(10 * (maxMs + 100));
  expect(new Set(started)).toEqual(new Set([mark]));
  expect(started.length).toBeGreaterThanOrEqual(10);
  expect(started.length).toBeLessThanOrEqual(21);
});

it("on a standby, forgets old keys whose objects are gone and demotes the rest", async () => {
  const { queue, started } = open(1);
  queue.add("gone");
  queue.add("old", "urgent");
  await advance(2000);
  queue.add("new");
  queue.settle(1000, (key) => key === "old");
  queue.start();
  await advance(1000);
  expect(started).toEqual(["new", "old"]);
});

it("lets an urgent key from outside overtake thousands of reconciles that never wait", async () => {
  vi.useRealTimers();
  const started: string[] = [];
  const queue = new WorkQueue({ concurrency: 50, reconcile: async (key) => void started.push(key) });
  for (let key = 0; key < 5000; key++) queue.add(String(key), "startup");
  setImmediate(() => queue.add("abort", "urgent"));
  queue.start();
  await vi.waitFor(() => expect(started).toHaveLength(5001), 30_000);
  expect(started.indexOf("abort")).toBeLessThan(50);
});
