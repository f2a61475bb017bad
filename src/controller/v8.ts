import { setFlagsFromString } from "node:v8";

/** Trades a little speed for memory. The young generation stays at whatever size it has reached when this is called. */
export function keepHeapSmall(): void {
  // Left alone, V8 sizes its heap by the machine's memory, and a burst of releases leaves it mostly garbage.
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=30 --no-parallel-scavenge");
  // Its clean-up when idle copies much of the heap, which makes a higher peak than any work does.
  setFlagsFromString("--no-memory-reducer");
  // With hundreds of Rollouts, its top compiler costs as much CPU as it saves, and about 10 MB.
  setFlagsFromString("--no-turbofan");
}
