#!/usr/bin/env node
import { keepHeapSmall } from "../controller/v8.ts";

// Before the rest is loaded, which would grow the heap.
keepHeapSmall();
const { main } = await import("../controller/main.ts");
await main(new URL("plugin-thread.js", import.meta.url));
