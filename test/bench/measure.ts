/** Measures processes from outside, through /proc. */
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Linux reports CPU time in hundredths of a second. */
export function cpuMs(pid: number) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 13);
  return (Number(user) + Number(system)) * 10;
}

export function peakMegabytes(pid: number) {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
}

/** Waits until a process has used under a tenth of a core for a second, so that work it put off is counted. */
export async function untilIdle(pid: number) {
  for (let before = Number.NEGATIVE_INFINITY; cpuMs(pid) - before > 100; await sleep(1000)) before = cpuMs(pid);
}

export function median(values: readonly number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timeMs(work: () => Promise<unknown>) {
  const startedAtMs = performance.now();
  await work();
  return performance.now() - startedAtMs;
}

/** The time for `work`, and the share that `pid` has, in percent, of the CPU that it and `others` use meanwhile. */
export async function timeWithShare(work: () => Promise<unknown>, pid: number, others: readonly number[]) {
  const pids = [pid, ...others];
  const before = pids.map(cpuMs);
  const ms = await timeMs(work);
  const used = pids.map((each, index) => cpuMs(each) - before[index]);
  return { ms, share: (100 * used[0]) / used.reduce((sum, each) => sum + each) };
}

/** The median of one measurement for each name, with a rest between them. */
export async function inTurn(names: string[], measure: (name: string) => Promise<number>) {
  const times = [];
  for (const name of names) {
    times.push(await measure(name));
    await sleep(200);
  }
  return median(times);
}
