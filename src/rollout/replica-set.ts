import type { AddedMetadata } from "../api/common.ts";
import type { PodAffinityTerm, PodTemplateSpec, ReplicaSet } from "../api/core.ts";
import { isJsonObject, parseAnnotation } from "../api/json.ts";
import { annotationKeys, labelKeys } from "../api/keys.ts";
import { applyMergePatch } from "../api/merge-patch.ts";
import type { KubeObject, StringMap } from "../api/object.ts";
import { templateFingerprint } from "../api/pod-template/fingerprint.ts";
import { replicaSets } from "../api/resources.ts";
import type { Write } from "../api/write.ts";

/** A ReplicaSet as it is cached. The pod template, most of its size, is reduced to a fingerprint. */
export interface CachedReplicaSet extends KubeObject {
  readonly spec: { readonly replicas: number; readonly minReadySeconds: number };
  readonly status: NonNullable<ReplicaSet["status"]>;
  /** Of `writtenTemplate`. */
  readonly fingerprint: string;
  /** The revision that the injected anti-affinity term keeps its pods away from. */
  readonly avoidsHash?: string;
}

export function trimReplicaSet(replicaSet: ReplicaSet, _?: ReplicaSet, earlier?: CachedReplicaSet): CachedReplicaSet {
  const { metadata, spec, status } = replicaSet;
  const isSameTemplate =
    earlier !== undefined &&
    earlier.metadata.generation === metadata.generation &&
    earlier.metadata.annotations?.[annotationKeys.ephemeralMetadata] ===
      metadata.annotations?.[annotationKeys.ephemeralMetadata];
  return {
    metadata,
    spec: { replicas: spec?.replicas ?? 1, minReadySeconds: spec?.minReadySeconds ?? 0 },
    status: status ?? { replicas: 0 },
    fingerprint: isSameTemplate ? earlier.fingerprint : templateFingerprint(writtenTemplate(replicaSet)),
    avoidsHash: avoidedBy(spec?.template ?? {}),
  };
}

/**
 * Makes a patch of a ReplicaSet also clear its `managedFields`, after which the API server keeps none. They serve those
 * who apply an object, which nobody does here, and cost a comparison of the whole pod template at every status update.
 */
export function withoutFieldTracking(write: Write): Write {
  if (write.verb !== "patch" || write.resource !== replicaSets) return write;
  const { metadata } = write.patch as { metadata?: object };
  return { ...write, patch: { ...write.patch, metadata: { ...metadata, managedFields: [{}] } } };
}

/** Its template without ephemeral metadata or injected anti-affinity. The hash label stays. */
export function writtenTemplate({ metadata, spec }: ReplicaSet): PodTemplateSpec {
  const template = spec?.template ?? {};
  const plain = avoidedBy(template) ? withoutInjectedAffinity(template) : template;
  const { labels, annotations } = parseAddedMetadata(metadata.annotations?.[annotationKeys.ephemeralMetadata]);
  return applyMergePatch(plain, {
    metadata: { labels: labels && removalOf(labels), annotations: annotations && removalOf(annotations) },
  });
}

/** Reads labels and annotations that were stored as JSON in an annotation. Anything else counts as none. */
export function parseAddedMetadata(json: string | undefined): AddedMetadata {
  const value = parseAnnotation(json);
  return isJsonObject(value) ? value : {};
}

/** The merge patch that removes these keys. */
export function removalOf(entries: StringMap = {}): Record<string, null> {
  return Object.fromEntries(Object.keys(entries).map((key) => [key, null]));
}

function avoidedBy({ spec }: PodTemplateSpec): string | undefined {
  const rules = spec?.affinity?.podAntiAffinity;
  return [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((rule) => rule.podAffinityTerm),
  ]
    .map(avoidedHash)
    .find(Boolean);
}

function avoidedHash({ labelSelector }: PodAffinityTerm): string | undefined {
  return labelSelector?.matchExpressions?.find(({ key }) => key === labelKeys.podTemplateHash)?.values?.[0];
}

function withoutInjectedAffinity(template: PodTemplateSpec): PodTemplateSpec {
  const rules = template.spec?.affinity?.podAntiAffinity;
  const podAntiAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: rules?.requiredDuringSchedulingIgnoredDuringExecution?.filter(
      (term) => !avoidedHash(term),
    ),
    preferredDuringSchedulingIgnoredDuringExecution: rules?.preferredDuringSchedulingIgnoredDuringExecution?.filter(
      (rule) => !avoidedHash(rule.podAffinityTerm),
    ),
  };
  return applyMergePatch(template, { spec: { affinity: { podAntiAffinity } } });
}
