#!/usr/bin/env node
import { env } from "node:process";
import { runController } from "../controller/process.ts";
import { keepHeapSmall } from "../controller/v8.ts";
import { openFleet } from "../fleet/context.ts";
import { startEngine } from "../fleet/engine/engine.ts";
import { engineSettings, fleetFlags, setSettings } from "../fleet/flags.ts";
import { startSets } from "../fleet/sets.ts";
import { startFleetNotifications } from "../notify/fleet.ts";

keepHeapSmall();
await runController({
  name: "sluice-fleet",
  component: "sluice-fleet",
  defaultNamespace: "argocd",
  flags: fleetFlags,
  leaseName: () => "sluice-fleet-lock",
  start(process, flags) {
    const { watchedNamespace, ownNamespace } = process.settings;
    const context = openFleet(process, watchedNamespace ?? (flags.namespace || ownNamespace));
    startSets(context, setSettings(flags));
    startFleetNotifications(context);
    if (flags["sync-engine"]) startEngine(context, engineSettings(flags, env));
  },
});
