/** What goes into the planner and what comes out. */
import type { AnalysisRun } from "../../api/analysis.ts";
import type { Pod, PodTemplateSpec } from "../../api/core.ts";
import type { Experiment } from "../../api/experiment.ts";
import type { KubeObject, ObjectRef, Resource } from "../../api/object.ts";
import type { Rollout } from "../../api/rollout.ts";
import type { Notice, Write } from "../../api/write.ts";
import type { StepAnswer, Steps } from "../../plugins/plugin.ts";
import type { Live, Routers, Verification } from "../../traffic/router.ts";
import type { Landings } from "../landings.ts";
import type { CachedReplicaSet } from "../replica-set.ts";
import type { Workload } from "../workload.ts";
import type { Progress } from "./progress.ts";

export interface Claim {
  readonly resource: Resource;
  readonly object: KubeObject;
}

/** The caches, as a planner may read them. */
export interface ClusterView extends Live {
  replicaSet(ref: ObjectRef): CachedReplicaSet | undefined;
  replicaSetsOf(rollout: Rollout): readonly CachedReplicaSet[];
  /** Those with a hash label and no controller. */
  orphanedReplicaSets(namespace: string): readonly CachedReplicaSet[];
  analysisRunsOf(rollout: Rollout): readonly AnalysisRun[];
  experimentsOf(rollout: Rollout): readonly Experiment[];
  workload(kind: string, ref: ObjectRef): Workload | undefined;
  /** The Services and route objects that bear this Rollout's marks. */
  claimsOf(rollout: ObjectRef): readonly Claim[];
}

/** What is never cached. A plan asks for it in `needs`, and the next snapshot has it. */
export interface Fetched {
  readonly pods?: readonly Pod[];
  readonly stableTemplate?: PodTemplateSpec;
}

export type Need =
  | { readonly kind: "pods"; readonly labelSelector: string }
  | { readonly kind: "stableTemplate"; readonly replicaSet: string };

export type StepOutcome = Omit<StepAnswer, "phase"> & { readonly phase: StepAnswer["phase"] | "Error" };

export type Answer = Verification | { readonly kind: "step"; readonly outcome: StepOutcome };

/** A question for the data plane or a step plugin. It is asked outside the pass, and its answer enters a later snapshot. */
export interface Inquiry {
  /** Changes whenever an earlier answer would no longer apply. */
  readonly subject: string;
  ask(signal: AbortSignal): Promise<Answer>;
}

export interface Snapshot {
  /** As stored. */
  readonly rollout: Rollout;
  /** Starts as what status says, and runs ahead of it within a pass. */
  readonly progress: Progress;
  readonly cluster: ClusterView;
  readonly fetched: Fetched;
  /** By the subject of the inquiry. */
  readonly answers: ReadonlyMap<string, Answer>;
  readonly routers: Routers;
  /** Absent offline, where it is not known which step plugins there are. */
  readonly steps?: Steps;
  readonly propagationDelayMs: number;
  /** Absent where writes take no time. */
  readonly landings?: Landings;
}

export interface Action {
  readonly write: Write;
  /** Recorded once the write has succeeded. */
  readonly notices?: readonly Notice[];
  /** Nothing later in the plan relies on it, so its failure is reported without stopping the rest. */
  readonly isolated?: boolean;
  /** It only keeps a record, so it goes just before status and holds up no move. */
  readonly canWait?: boolean;
}

export interface Wait {
  /** Goes into `status.message`. */
  readonly reason?: string;
  readonly untilMs?: number;
}

/** A part of a plan. */
export interface Work {
  readonly actions?: readonly Action[];
  readonly waits?: readonly Wait[];
  readonly needs?: readonly Need[];
  readonly inquiries?: readonly Inquiry[];
}

export function combine(...parts: readonly Work[]): Required<Work> {
  return parts.reduce<Required<Work>>(
    (all, part) => ({
      actions: joined(all.actions, part.actions),
      waits: joined(all.waits, part.waits),
      needs: joined(all.needs, part.needs),
      inquiries: joined(all.inquiries, part.inquiries),
    }),
    { actions: [], waits: [], needs: [], inquiries: [] },
  );
}

function joined<T>(first: readonly T[], second: readonly T[] | undefined): readonly T[] {
  return second?.length ? first.concat(second) : first;
}

export function notice(reason: string, message: string, type: Notice["type"] = "Normal"): Notice {
  return { type, reason, message };
}
