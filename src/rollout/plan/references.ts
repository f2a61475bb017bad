/** Faults that show only beside the objects that a Rollout names. Routers check their own. */
import { endlessMetric } from "../../analysis/plan/templates.ts";
import type { Service } from "../../api/core.ts";
import type { FieldError } from "../../api/field-error.ts";
import { annotationKeys, labelKeys } from "../../api/keys.ts";
import { services } from "../../api/resources.ts";
import type { RolloutAnalysis, RolloutSpec } from "../../api/rollout.ts";
import { resolveArguments, runSpecFor } from "./analysis-runs.ts";
import { beside, type Release } from "./release.ts";

export function namedServices({ strategy }: Pick<RolloutSpec, "strategy">): { path: string; name: string }[] {
  const { canary, blueGreen } = strategy ?? {};
  const byField = {
    "canary.stableService": canary?.stableService,
    "canary.canaryService": canary?.canaryService,
    "canary.pingPong.pingService": canary?.pingPong?.pingService,
    "canary.pingPong.pongService": canary?.pingPong?.pongService,
    "blueGreen.activeService": blueGreen?.activeService,
    "blueGreen.previewService": blueGreen?.previewService,
  };
  return Object.entries(byField).flatMap(([field, name]) => (name ? { path: `spec.strategy.${field}`, name } : []));
}

export function serviceErrors(release: Release): FieldError[] {
  return namedServices(release.spec).flatMap(({ path, name }) => {
    const service = release.cluster.get(services, beside(release, name));
    const fault = service ? serviceFault(service, release) : "not found";
    return fault ? { path, message: `Service "${name}" ${fault}` } : [];
  });
}

function serviceFault({ metadata, spec }: Service, release: Release): string | undefined {
  const manager = metadata.annotations?.[annotationKeys.managedBy];
  if (manager && manager !== release.rollout.metadata.name) return `is managed by another Rollout, "${manager}"`;
  if (!release.digest.template) return undefined;

  // A canary's route is out of our hands once its strategy is gone, and a preview may be left without pods.
  const { serviceName, weight = 0 } = release.rollout.status?.canary?.weights?.canary ?? {};
  if (weight > 0 && serviceName === metadata.name && release.spec.strategy.blueGreen?.previewService === serviceName) {
    return `still has a weight of ${weight} as the canary: finish or abort that release first, or name another Service`;
  }
  const labels = release.spec.template.metadata?.labels ?? {};
  const unmatched = Object.entries(spec?.selector ?? {}).find(
    ([key, value]) => key !== labelKeys.podTemplateHash && labels[key] !== value,
  );
  return unmatched && `selects ${unmatched.join("=")}, a label that the pod template does not have`;
}

export function analysisErrors(release: Release): FieldError[] {
  const { canary, blueGreen } = release.spec.strategy;
  const check = (field: string, analysis: RolloutAnalysis | undefined, mayBeEndless = false): FieldError[] => {
    if (!analysis?.templates?.length) return [];
    const path = `spec.strategy.${field}`;
    const planned = runSpecFor(analysis, release);
    if (planned.kind === "invalid") return planned.problems.map((message) => ({ path, message }));
    const endless = mayBeEndless ? undefined : endlessMetric(planned.spec);
    return endless ? [{ path, message: `metric "${endless}" would run for ever: give it a count` }] : [];
  };
  return [
    ...check("canary.analysis", canary?.analysis, true),
    ...(canary?.steps ?? []).flatMap((step, index) => check(`canary.steps[${index}].analysis`, step.analysis)),
    ...(canary?.steps ?? []).flatMap(({ experiment }, index) =>
      (experiment?.analyses ?? [])
        .flatMap(({ args }) => resolveArguments(args, release).problems)
        .map((message) => ({ path: `spec.strategy.canary.steps[${index}].experiment.analyses`, message })),
    ),
    ...check("blueGreen.prePromotionAnalysis", blueGreen?.prePromotionAnalysis),
    ...check("blueGreen.postPromotionAnalysis", blueGreen?.postPromotionAnalysis),
  ];
}
