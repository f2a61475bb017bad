/** Writes to the Rollout itself, outside its status, and to the workload that it replaces. */
import { annotationKeys } from "../../api/keys.ts";
import { applyMergePatch, diff } from "../../api/merge-patch.ts";
import { deployments, rollouts } from "../../api/resources.ts";
import { historyKey, recordNewRevision, revisionOf } from "../../operate/history-record.ts";
import { recordIntervention } from "../../operate/interventions.ts";
import { isolated } from "./edits.ts";
import type { Grant } from "./gate/intent.ts";
import { anyRevision } from "./gate/slots.ts";
import { isPromoted, type Release } from "./release.ts";
import type { Action } from "./snapshot.ts";

/** Autoscalers and the scale subresource need `replicas` to be there. It raises the generation, so it goes first. */
export function defaultingActions({ rollout: { metadata, spec } }: Release): Action[] {
  const patch = { spec: { replicas: 1 } };
  return spec.replicas === undefined
    ? [{ write: { verb: "patch", resource: rollouts, target: metadata, patch, ifVersion: metadata.resourceVersion } }]
    : [];
}

export function annotationActions({ rollout, desired, digest, spec, nowMs }: Release): Action[] {
  const { metadata } = rollout;
  const isNewRevision = revisionOf(rollout) !== desired.number;
  const before = metadata.annotations ?? {};
  const annotations = diff(
    before,
    applyMergePatch(before, {
      [annotationKeys.revision]: String(desired.number),
      [annotationKeys.workloadGeneration]: digest.workload ? String(digest.workload.metadata.generation ?? 0) : null,
      [historyKey]: isNewRevision
        ? recordNewRevision(rollout, { revision: desired.number, template: spec.template }, nowMs)
        : recordIntervention(rollout, nowMs),
    }),
  );
  const patch = { metadata: { annotations } };
  const ifVersion = metadata.resourceVersion;
  const write = { verb: "patch", resource: rollouts, target: metadata, patch, ifVersion } as const;
  return annotations ? [{ write, canWait: !isNewRevision }] : [];
}

/** `workloadRef.scaleDown`: the first revision takes over from the Deployment, whose last pods go once drained. */
export function workloadActions(release: Release, { traffic }: Grant): Action[] {
  const { desired, replicas, spec, digest } = release;
  const mode = spec.workloadRef?.scaleDown?.toLowerCase() ?? "never";
  const { workload } = digest;
  const isTakingOver = desired.number === 1 && isPromoted(release) && spec.workloadRef?.kind === deployments.kind;
  if (!workload || !isTakingOver || mode === "never") return [];

  const isDone = desired.available >= replicas && traffic.isReached && !traffic.heldPods.get(anyRevision);
  const remainder = mode === "progressively" ? Math.max(1, replicas - desired.available) : workload.replicas;
  const size = isDone ? 0 : remainder;
  const patch = { spec: { replicas: size } };
  return size < workload.replicas
    ? [isolated({ write: { verb: "patch", resource: deployments, target: workload.metadata, patch } })]
    : [];
}
