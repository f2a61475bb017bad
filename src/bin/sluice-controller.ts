#!/usr/bin/env node
import { restartWithTunedV8 } from "../controller/v8.ts";

restartWithTunedV8();
const { main } = await import("../controller/main.ts");
await main(new URL("plugin-thread.js", import.meta.url));
