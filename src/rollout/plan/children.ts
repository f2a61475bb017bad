/** What a Rollout's AnalysisRuns and Experiments have in common: a name in status, an end, and a history. */
import type { AnalysisPhase } from "../../api/analysis.ts";
import { annotationKeys, labelKeys } from "../../api/keys.ts";
import type { AddedMetadata } from "../../api/common.ts";
import { controlledBy, controllerOf, type KubeObject, type ObjectMeta, type Resource } from "../../api/object.ts";
import { isFinished } from "../../api/phase.ts";
import { rollouts } from "../../api/resources.ts";
import { isolated } from "./edits.ts";
import { type Progress, readProgress } from "./progress.ts";
import { beside, type Release } from "./release.ts";
import type { Action } from "./snapshot.ts";

export interface Child extends KubeObject {
  readonly spec: { readonly terminate?: boolean };
  readonly status?: { readonly phase?: AnalysisPhase };
}

export function childName({ rollout, desired }: Release, suffix?: string | number): string {
  return [rollout.metadata.name, desired.hash, desired.number, suffix].filter((part) => part !== undefined).join("-");
}

/**
 * The first of `nameFor(0)`, `nameFor(1)`… that is free, or that a pass took before it could record the name. One
 * that status has recorded belongs to an earlier attempt.
 */
export function chooseName(
  release: Release,
  resource: Resource<Child>,
  recorded: string | undefined,
  nameFor: (attempt: number) => string,
): string {
  for (let attempt = 0; ; attempt++) {
    const name = nameFor(attempt);
    const child = release.cluster.get(resource, beside(release, name));
    if (name === recorded) continue;
    if (!child) return name;
    const isOurs = controllerOf(child)?.uid === release.rollout.metadata.uid;
    if (isOurs && !child.spec.terminate && !isFinished(child.status?.phase)) return name;
  }
}

export function childMetadata(release: Release, name: string, added: AddedMetadata): ObjectMeta {
  const { rollout, desired } = release;
  const instanceId = rollout.metadata.labels?.[labelKeys.instanceId];
  return {
    ...beside(release, name),
    labels: {
      ...added.labels,
      [labelKeys.podTemplateHash]: desired.hash,
      ...(instanceId && { [labelKeys.instanceId]: instanceId }),
    },
    annotations: { ...added.annotations, [annotationKeys.revision]: String(desired.number) },
    ownerReferences: [controlledBy(rollouts, rollout)],
  };
}

/**
 * Ends the children that the release has let go of, and prunes those that have ended. It waits for the stored status
 * to say so too: were we to stop in between, a run that we had cut short would still be taken for evidence.
 */
export function retireChildren(
  release: Release,
  resource: Resource,
  children: readonly Child[],
  namedBy: (progress: Progress) => readonly (string | undefined)[],
): Action[] {
  if (children.length === 0) return [];
  const both = [release.progress, readProgress(release.rollout.status)];
  const named = new Set(both.flatMap(namedBy));
  const isNamed = ({ metadata }: Child): boolean => named.has(metadata.name);
  const isAborted = both.every(({ abortedAt }) => abortedAt);
  const terminations = children
    .filter((child) => !isFinished(child.status?.phase) && !child.spec.terminate)
    .filter((child) => isAborted || !isNamed(child))
    .map(
      ({ metadata }): Action => ({
        write: { verb: "patch", resource, target: metadata, patch: { spec: { terminate: true } } },
      }),
    );

  const { successfulRunHistoryLimit = 5, unsuccessfulRunHistoryLimit = 5 } = release.spec.analysis ?? {};
  const ended = children
    .filter((child) => isFinished(child.status?.phase) && !isNamed(child) && !child.metadata.deletionTimestamp)
    .sort((a, b) => createdAtMs(b) - createdAtMs(a) || b.metadata.name.localeCompare(a.metadata.name));
  const hashes = new Set(release.revisions.map(({ hash }) => hash));
  const withRevision = ended.filter(({ metadata }) => hashes.has(metadata.labels?.[labelKeys.podTemplateHash] ?? ""));
  const kept = new Set([
    ...withRevision.filter(({ status }) => status?.phase === "Successful").slice(0, successfulRunHistoryLimit),
    ...withRevision.filter(({ status }) => status?.phase !== "Successful").slice(0, unsuccessfulRunHistoryLimit),
  ]);
  const deletions = ended
    .filter((child) => !kept.has(child))
    .map(({ metadata }): Action => ({ write: { verb: "delete", resource, target: metadata, ifUid: metadata.uid } }));
  return [...terminations, ...deletions].map(isolated);
}

function createdAtMs({ metadata }: Child): number {
  return Date.parse(metadata.creationTimestamp ?? "");
}
