import { env } from "node:process";
import { runController } from "../controller/process.ts";
import { startFleetNotifications } from "../notify/fleet.ts";
import { openFleet } from "./context.ts";
import { startEngine } from "./engine/engine.ts";
import { engineSettings, fleetFlags, setSettings } from "./flags.ts";
import { startSets } from "./sets.ts";

export function main(): Promise<never> {
  return runController({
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
}
