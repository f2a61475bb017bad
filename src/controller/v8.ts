const flags = [
  // Left alone, V8 sizes its heap by the machine's memory, and a burst of releases leaves it mostly garbage.
  "--heap-growing-percent=30",
  // In megabytes. With 1, collecting garbage takes twice the share of the CPU.
  "--min-semi-space-size=4",
  "--max-semi-space-size=4",
  // Its clean-up when idle copies much of the heap, which makes a higher peak than any work does.
  "--no-memory-reducer",
  // With hundreds of Rollouts, its top compiler costs as much CPU as it saves, and about 10 MB.
  "--no-turbofan",
  // Each helper thread keeps memory of its own, and these jobs are too short to be worth handing over.
  "--v8-pool-size=1",
  "--no-concurrent-recompilation",
  "--no-parallel-scavenge",
];

/**
 * Makes V8 spend less memory and CPU on a controller's work. It reads some of these flags only at its start, so the
 * process starts again under the same id. Call this before loading anything else. Flags on the command line win.
 */
export function restartWithTunedV8(): void {
  const { execPath, execArgv, argv, env, platform } = process;
  // A CPU profiler's signal would arrive in mid-restart, and end the process.
  const isProfiled = /--(cpu-)?prof\b/.test([...execArgv, env.NODE_OPTIONS].join(" "));
  if (platform === "win32" || isProfiled || flags.every((flag) => execArgv.includes(flag))) return;
  process.execve?.(execPath, [execPath, ...flags, ...execArgv, ...argv.slice(1)]);
}
