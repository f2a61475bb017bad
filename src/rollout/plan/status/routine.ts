import { sameJson } from "../../../api/json.ts";
import type { RolloutStatus } from "../../../api/rollout-status.ts";

/**
 * Whether `next` only tells of a release going on as expected: a first revision starting, more pods, more weight, a
 * later step. No client waits to act on that, and a successor that lacks it repeats steps that are safe to repeat.
 */
export function isRoutine(stored: RolloutStatus | undefined, next: RolloutStatus): boolean {
  // A first revision without an available pod serves nobody, so there is no stable revision to forget.
  if (!stored) return next.phase === "Progressing" && next.stableRS === next.currentPodHash && !next.availableReplicas;
  return stored.phase === "Progressing" && sameJson(essentials(stored), essentials(next));
}

const withoutRoutineFields = {
  currentStepIndex: undefined,
  conditions: undefined,
  message: undefined,
  replicas: undefined,
  updatedReplicas: undefined,
  readyReplicas: undefined,
  availableReplicas: undefined,
  HPAReplicas: undefined,
} satisfies Partial<Record<keyof RolloutStatus, undefined>>;

function essentials(status: RolloutStatus): object {
  const { canary } = status;
  // An Experiment's destinations must be on record before they get traffic.
  return { ...status, ...withoutRoutineFields, canary: { ...canary, weights: canary?.weights?.additional } };
}
