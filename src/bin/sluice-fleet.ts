#!/usr/bin/env node
import { restartWithTunedV8 } from "../controller/v8.ts";

restartWithTunedV8();
const { main } = await import("../fleet/main.ts");
await main();
