/** The planner: a pure function from a snapshot and the time to decisions and the writes that follow from them. */
import type { FieldError } from "../../api/field-error.ts";
import { keyOf } from "../../api/object.ts";
import { services } from "../../api/resources.ts";
import type { Notice } from "../../api/write.ts";
import { PluginError } from "../../plugins/plugin.ts";
import { runActions } from "./analysis-runs.ts";
import { isSameResource, releaseActions } from "./claims.ts";
import { decide, decideOnAbort, type Standing } from "./decide.ts";
import { digestOf } from "./digest.ts";
import { relabelling } from "./ephemeral.ts";
import { experimentWork } from "./experiment-step.ts";
import { observeLanes } from "./gate/lanes.ts";
import { annotationActions, defaultingActions, workloadActions } from "./own-writes.ts";
import { pluginErrors, pluginWork } from "./plugin-step.ts";
import type { Progress } from "./progress.ts";
import { analysisErrors, namedServices, serviceErrors } from "./references.ts";
import { isPromoted, observeRelease, type Release } from "./release.ts";
import { adoptionActions, historyActions, replicaSetActions } from "./replica-sets.ts";
import { restartWork } from "./restart.ts";
import { type Action, type Claim, combine, type Snapshot, type Work } from "./snapshot.ts";

export interface Plan extends Required<Work> {
  readonly progress: Progress;
  /** Of the decisions, which come before the actions. */
  readonly notices: readonly Notice[];
  readonly errors: readonly FieldError[];
  /** Absent when nothing can be planned. */
  readonly standing?: Standing;
}

/** The fields that the way back to stable depends on. */
const neededForAbort = [
  /^spec(\.replicas|\.strategy(\.\w+)?)?$/,
  /^spec\.strategy\.\w+\.(trafficRouting|stableService|activeService|pingPong|maxSurge|maxUnavailable)\b/,
];

function allowsAbort(errors: readonly FieldError[]): boolean {
  return !errors.some(({ path }) => neededForAbort.some((field) => field.test(path)));
}

const pluginRetryMs = 2000;

export function planRollout(snapshot: Snapshot, nowMs: number): Plan {
  try {
    return planWithRouters(snapshot, nowMs);
  } catch (error) {
    if (!(error instanceof PluginError)) throw error;
    const errors = [{ path: "spec.strategy.canary.trafficRouting.plugins", message: error.message }];
    return {
      ...combine({ waits: [{ untilMs: nowMs + pluginRetryMs }] }),
      progress: snapshot.progress,
      notices: [],
      errors,
    };
  }
}

function planWithRouters(snapshot: Snapshot, nowMs: number): Plan {
  const digest = digestOf(snapshot);
  const idle = { ...combine(), progress: snapshot.progress, notices: [] };
  if (!allowsAbort(digest.errors)) return { ...idle, errors: digest.errors };

  const release = observeRelease(snapshot, digest, nowMs);
  const routing = observeLanes(release);
  const errors = [
    ...(digest.errors.length > 0 ? digest.errors : analysisErrors(release)),
    ...pluginErrors(release),
    ...serviceErrors(release),
    ...routing.errors,
  ];
  if (errors.length > 0) return { ...((allowsAbort(errors) && planRetreat(release)) || idle), errors };

  const actions = [...defaultingActions(release), ...adoptionActions(release)];
  if (actions.length > 0) return { ...idle, actions, errors };

  const { standing, notices } = decide(release, routing.lanes);
  return { ...converge(standing), progress: standing.release.progress, notices, errors, standing };
}

/** Traffic goes first, so that nothing can delay an abort. */
function converge(standing: Standing): Required<Work> {
  const { release, grant, standstill } = standing;
  const revisions = { actions: [...replicaSetActions(release, grant), ...annotationActions(release)] };
  // The first revision is promoted as soon as it exists, and traffic is arranged for that.
  if (!release.stable) return combine(revisions);
  return combine(
    grant.traffic,
    revisions,
    { actions: runActions(release), waits: [standstill] },
    experimentWork(release),
    pluginWork(release),
    relabelling(release),
    restartWork(release),
    { actions: [...workloadActions(release, grant), ...historyActions(release), ...unclaimActions(standing)] },
  );
}

function unclaimActions({ release, lanes }: Standing): Action[] {
  const { rollout, cluster, spec, routers } = release;
  // An object that is served in two API versions may be in two caches.
  const idOf = ({ resource, object }: Claim): string => `${resource.kind}/${keyOf(object.metadata)}`;
  const routed = new Set(lanes.flatMap(({ objects }) => objects.map(idOf)));
  const named = new Set(namedServices(spec).map(({ name }) => name));
  const unused = cluster
    .claimsOf(rollout.metadata)
    .filter(
      (claim) =>
        !routed.has(idOf(claim)) &&
        !(isSameResource(claim.resource, services) && named.has(claim.object.metadata.name)),
    );
  return releaseActions(rollout.metadata, unused, routers);
}

/** An invalid Rollout changes nothing, except that the release it had in flight can still be aborted. */
function planRetreat(invalid: Release): Omit<Plan, "errors"> | undefined {
  const inFlight = observeRelease(invalid, { ...invalid.digest, template: undefined }, invalid.nowMs);
  if (!inFlight.stable || isPromoted(inFlight) || !inFlight.desired.object) return undefined;
  const { standing, notices } = decideOnAbort(inFlight);
  const { release, grant } = standing;
  if (!release.progress.abort) return undefined;

  const actions = [...replicaSetActions(release, grant), ...runActions(release)];
  const work = combine(grant.traffic, { actions }, experimentWork(release), pluginWork(release));
  return { ...work, progress: release.progress, notices, standing };
}
