import { annotationKeys } from "../../../api/keys.ts";
import { timestamp } from "../../../api/object.ts";
import type { CompletionStatus, ReleaseDuration } from "../../../api/rollout-status.ts";
import { hasAllPods, isWithinRollbackWindow, type Release } from "../release.ts";
import { marks } from "../revisions.ts";

/**
 * `status.duration`. It is begun only when a release begins, and after that only amended, so CRDs that prune the
 * field cause no further write.
 */
export function durationOf(release: Release): ReleaseDuration | undefined {
  const { rollout, progress, nowMs } = release;
  const isDone = hasAllPods(release);
  const begun = begin(release, isDone);
  if (!begun || begun.finishedAt) return begun;

  const isOver = isDone || progress.abort;
  const duration = withManualPause(begun, !isOver && awaitsPerson(release), nowMs);
  const completionStatus = rollout.status?.promoteFull ? "FastPromoted" : duration.completionStatus;
  if (!isOver) return { ...duration, completionStatus };
  return {
    ...duration,
    finishedAt: timestamp(nowMs),
    completionStatus: progress.abort ? "Aborted" : (completionStatus ?? "Promoted"),
  };
}

function begin(release: Release, isDone: boolean): ReleaseDuration | undefined {
  const { rollout, progress, nowMs } = release;
  const { currentPodHash, currentStepHash, abortedAt, duration } = rollout.status ?? {};
  // A backlog may hold the first status back until its deploy has ended.
  const fresh = { rolloutStartedAt: (!rollout.status && rollout.metadata.creationTimestamp) || timestamp(nowMs) };
  const isNew = currentPodHash !== progress.podHash || (currentStepHash !== progress.stepsHash && !isDone);
  if (!isNew) return abortedAt && !progress.abort ? fresh : duration;

  // Going back in mid-release is how that release ends, and not a new one.
  const completionStatus = rollbackKind(release);
  return { ...(completionStatus && duration && !duration.finishedAt ? duration : fresh), completionStatus };
}

function rollbackKind(release: Release): CompletionStatus | undefined {
  const { annotations } = release.desired;
  if (!(annotationKeys.revisionHistory in annotations)) return undefined;
  const isFast = release.desired.hash === release.rollout.status?.stableRS || marks.proven in annotations;
  return isFast || isWithinRollbackWindow(release) ? "FastRolledBack" : "RolledBack";
}

function awaitsPerson({ spec, progress }: Release): boolean {
  const { canary, blueGreen } = spec.strategy;
  const endsByItself = (reason: string): boolean =>
    reason === "CanaryPauseStep"
      ? canary?.steps?.[progress.stepIndex]?.pause?.duration !== undefined
      : reason === "BlueGreenPause" && blueGreen?.autoPromotionEnabled !== false;
  return spec.paused === true || progress.pauses.some(({ reason }) => !endsByItself(reason));
}

function withManualPause(duration: ReleaseDuration, isPaused: boolean, nowMs: number): ReleaseDuration {
  const { manualPauseStartedAt: startedAt, totalManualPauseDurationSeconds: total = 0, ...rest } = duration;
  if (isPaused) return { ...duration, manualPauseStartedAt: startedAt ?? timestamp(nowMs) };
  if (!startedAt) return duration;
  return { ...rest, totalManualPauseDurationSeconds: total + Math.floor((nowMs - Date.parse(startedAt)) / 1000) };
}
