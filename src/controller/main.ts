import { startAnalysis } from "../analysis/controller.ts";
import { startExperiments } from "../experiment/controller.ts";
import { startRolloutNotifications } from "../notify/rollouts.ts";
import { type Plugins, startPlugins } from "../plugins/plugins.ts";
import { startRollouts } from "../rollout/controller.ts";
import { openSharedCaches } from "./caches.ts";
import type { ControllerContext } from "./context.ts";
import { startObjectMetrics } from "./object-metrics.ts";
import { runController } from "./process.ts";
import { controllerFlags, controllerSettings } from "./settings.ts";

type Feature = (context: ControllerContext, plugins: Plugins) => void | Promise<void>;

/** What `--controllers=analysis` runs. */
const analysisFeatures: Feature[] = [startObjectMetrics, startAnalysis];
const allFeatures: Feature[] = [...analysisFeatures, startRollouts, startExperiments, startRolloutNotifications];

export function main(threadScript: URL): Promise<never> {
  return runController({
    name: "sluice-controller",
    component: "rollouts-controller",
    defaultNamespace: "argo-rollouts",
    flags: controllerFlags,
    leaseName: () => "argo-rollouts-controller-lock",
    async start(process, flags) {
      const isAnalysisOnly = flags.controllers === "analysis";
      // Before the caches open, so that every feature is listening when they fill.
      const plugins = await startPlugins(process, {
        roles: isAnalysisOnly ? ["provider"] : ["provider", "router", "step"],
        threadScript,
      });
      const settings = { ...process.settings, ...controllerSettings(flags) };
      const context = { ...process, settings, caches: openSharedCaches(process.cluster, settings.instanceId) };
      for (const start of isAnalysisOnly ? analysisFeatures : allFeatures) await start(context, plugins);
    },
  });
}
