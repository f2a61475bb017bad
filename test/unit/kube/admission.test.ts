import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Admission, type RequestPriority } from "../../../src/kube/admission.ts";

beforeEach(() => void vi.useFakeTimers({ now: 0 }));
afterEach(() => void vi.useRealTimers());

const advance = (ms: number) => vi.advanceTimersByTimeAsync(ms);
const work = (ms = 100) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Asks at once for requests that take these times, with four places. Gives the time at which each caller goes on. */
async function resumptions(durations: number[], first: RequestPriority = "normal") {
  const admission = new Admission({ maxInFlight: 4 });
  const times = durations.map((ms, index) => admission.run(index ? "normal" : first, () => work(ms)).then(Date.now));
  await advance(1000);
  return Promise.all(times);
}

it("admits urgent requests at once, and background ones last", async () => {
  const admission = new Admission({ maxInFlight: 2 });
  const started: string[] = [];
  const priorities: RequestPriority[] = ["normal", "background", "normal", "normal", "urgent"];
  for (const priority of priorities) void admission.run(priority, () => (started.push(priority), work()));
  await advance(50);
  expect(started.toSorted()).toEqual(["normal", "normal", "urgent"]);
  expect(admission.busy).toBe(true);
  await advance(1000);
  expect(started.slice(3)).toEqual(["normal", "background"]);
});

it("admits a burst and then a steady rate, when a rate is given", async () => {
  const admission = new Admission({ qps: 10, burst: 3 });
  let started = 0;
  for (let count = 0; count < 20; count++) void admission.run("normal", async () => started++);
  await advance(0);
  expect(started).toBe(3);
  await advance(1000);
  expect(started).toBe(13);
});

it("holds no reply while no request waits for a place", async () => {
  expect(await resumptions([10, 15, 100, 200])).toEqual([10, 15, 100, 200]);
});

it("hands replies over and frees their places together while requests wait", async () => {
  expect(await resumptions([10, 15, 100, 200, 1, 2])).toEqual([15, 15, 100, 200, 16, 17]);
});

it("holds a reply only briefly when the others are slow", async () => {
  expect(await resumptions([10, 100, 200, 300, 1])).toEqual([30, 100, 200, 300, 31]);
});

it("never holds the reply to an urgent request", async () => {
  const [urgent] = await resumptions([10, 100, 100, 100, 100, 100], "urgent");
  expect(urgent).toBe(10);
});

it("gives a held failure to its own caller, and frees its place", async () => {
  const admission = new Admission({ maxInFlight: 4 });
  const outcomes = Promise.allSettled(
    [0, 1, 2, 3, 4, 5, 6, 7, 8].map((index) =>
      admission.run("normal", () => (index < 5 ? Promise.reject(index) : Promise.resolve(index))),
    ),
  );
  await advance(1000);
  expect(await outcomes).toEqual([
    ...[0, 1, 2, 3, 4].map((reason) => ({ status: "rejected", reason })),
    ...[5, 6, 7, 8].map((value) => ({ status: "fulfilled", value })),
  ]);
});
