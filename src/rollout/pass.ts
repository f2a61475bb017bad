/**
 * One pass over one Rollout: plan, apply, and plan again on the replies until nothing is left to do. Decisions run
 * ahead in memory, so a pass that gets through several steps still writes status once, last. Under a backlog it
 * leaves routine progress for a later pass to write.
 */
import { sameJson } from "../api/json.ts";
import { diff } from "../api/merge-patch.ts";
import { keyOf, type ObjectRef } from "../api/object.ts";
import { pods, rollouts } from "../api/resources.ts";
import type { RolloutStatus } from "../api/rollout-status.ts";
import type { Rollout } from "../api/rollout.ts";
import type { Notice, Write } from "../api/write.ts";
import { hasStatus } from "../kube/api-error.ts";
import type { Writer } from "../kube/cluster.ts";
import type { Events } from "../kube/events.ts";
import { releaseActions } from "./plan/claims.ts";
import { type Plan, planRollout } from "./plan/plan.ts";
import { type Progress, readProgress } from "./plan/progress.ts";
import type { Action, ClusterView, Fetched, Inquiry, Need, Snapshot } from "./plan/snapshot.ts";
import { isRoutine } from "./plan/status/routine.ts";
import { type Summary, summarize } from "./plan/status/status.ts";

export interface Observation<T> {
  readonly result: T;
  /** Why a cache that was read may lack objects. */
  readonly problem?: string;
}

/** All that a pass touches. The controller gives it a cluster, and the simulation a model of one. */
export interface World extends Writer, Pick<Snapshot, "routers" | "steps" | "propagationDelayMs" | "landings"> {
  readonly events: Pick<Events, "record" | "flush">;
  now(): number;
  rollout(ref: ObjectRef): Rollout | undefined;
  /** Gives nothing if `read` needed a cache that is still filling. The Rollout gets another pass when it is full. */
  observe<T>(ref: ObjectRef, read: (cluster: ClusterView) => T): Observation<T> | undefined;
  answers(ref: ObjectRef): Snapshot["answers"];
  fetch(need: Need, namespace: string | undefined): Promise<Fetched>;
  /** Asks the API server, because a Rollout that is not in our cache may belong to another controller instance. */
  exists(ref: ObjectRef): Promise<boolean>;
  /** Resolves when anything that the last plan read has changed, or after `limitMs`. */
  untilChanged?(limitMs: number): Promise<void>;
}

interface HeldNotice {
  readonly notice: Notice;
  readonly isDecision: boolean;
}

/** Decisions that a pass has left out of status. They hold for as long as status is that of `basis`. */
export interface Unwritten {
  readonly basis: Rollout;
  readonly progress: Progress;
  readonly notices: readonly HeldNotice[];
  readonly sinceMs: number;
}

export interface PassOptions {
  /** For how long routine progress may be left out of status. */
  readonly statusMayLagMs?: number;
  /** From the result of the previous pass. */
  readonly unwritten?: Unwritten;
}

export interface PassResult {
  readonly unwritten?: Unwritten;
  readonly wakeAtMs?: number;
  readonly inquiries?: readonly Inquiry[];
  /** The first write or read that failed. Status says so, and the pass should be tried again. */
  readonly error?: unknown;
  readonly hasAborted?: boolean;
}

/** Something was sent, so the snapshot may be out of date. */
type MustPlanAgain = boolean;

/** Far more than any plan takes to converge. Only a fight with another writer gets here. */
const mostRounds = 100;
const roundsForStep = 4;
const mostConflicts = 10;
const podsAtOnce = 8;
const unwrittenRetryMs = 1000;
const podCountsMs = 100;

export function runPass(world: World, ref: ObjectRef, options: PassOptions = {}): Promise<PassResult> {
  return new Pass(world, ref, options).run();
}

class Pass {
  readonly #world: World;
  readonly #ref: ObjectRef;
  readonly #options: PassOptions;
  /** The stored Rollout that `#progress` runs ahead of. */
  #basis: Rollout | undefined;
  #progress: Progress;
  #fetched: Fetched = {};
  /** What has failed in this pass, and is not tried again in it. */
  readonly #failures = new Map<string, { readonly message: string; readonly error?: unknown }>();
  readonly #conflicts = new Map<string, number>();
  /** Held back until status is written, so that a decision which is overtaken is never announced. */
  #notices: HeldNotice[];
  #hasAborted = false;
  #firstSentAtMs: number | undefined;

  constructor(world: World, ref: ObjectRef, options: PassOptions) {
    this.#world = world;
    this.#ref = ref;
    this.#options = options;
    this.#basis = options.unwritten?.basis;
    this.#progress = options.unwritten?.progress ?? readProgress();
    this.#notices = [...(options.unwritten?.notices ?? [])];
  }

  async run(): Promise<PassResult> {
    try {
      for (let round = 0; round < mostRounds + roundsForStep * this.#progress.stepIndex; round++) {
        const rollout = this.#world.rollout(this.#ref);
        const result = rollout ? await this.#round(rollout) : await this.#cleanUp();
        const error = [...this.#failures.values()].find((failure) => failure.error)?.error;
        if (result) return { ...result, error, hasAborted: this.#hasAborted };
      }
      throw new Error("the Rollout or its objects keep changing");
    } finally {
      this.#forgetDecisions();
      if (this.#basis) this.#announce(this.#basis);
    }
  }

  /** Gives a result once there is nothing more to do. */
  async #round(rollout: Rollout): Promise<PassResult | undefined> {
    if (rollout.metadata.deletionTimestamp) return {};
    this.#rebase(rollout);
    const world = this.#world;
    const nowMs = world.now();
    const { routers, steps, propagationDelayMs, landings } = world;
    const known = { rollout, progress: this.#progress, fetched: this.#fetched, answers: world.answers(this.#ref) };
    const observed = world.observe(this.#ref, (cluster) =>
      planRollout({ ...known, cluster, routers, steps, propagationDelayMs, landings }, nowMs),
    );
    if (!observed) return {};

    const plan = observed.result;
    this.#progress = plan.progress;
    this.#notices.push(...plan.notices.map((notice) => ({ notice, isDecision: true })));
    const pressing = plan.actions.filter(({ canWait }) => !canWait);
    const hasSent = await this.#apply(pressing, rollout);
    if (hasSent) {
      landings?.note(nowMs, world.now());
      this.#firstSentAtMs ??= world.now();
    }
    if (hasSent || (await this.#fetch(plan))) return undefined;

    const [failure] = this.#failures.values();
    const obstacle = failure?.message ?? (plan.errors.length > 0 ? observed.problem : undefined);
    const summary = summarize(rollout, plan, obstacle, nowMs);
    if ((await this.#awaitPodCounts(plan, summary)) || (await this.#apply(plan.actions, rollout))) return undefined;

    const { wakeAtMs } = summary;
    const { inquiries } = plan;
    const unwritten = failure ? undefined : this.#leaveUnwritten(rollout, summary, nowMs);
    if (unwritten) return { unwritten, inquiries, wakeAtMs: Math.min(wakeAtMs ?? Infinity, nowMs + unwrittenRetryMs) };
    if (await this.#writeStatus(rollout, summary)) return undefined;
    this.#announce(rollout);
    return { wakeAtMs, inquiries };
  }

  #leaveUnwritten(basis: Rollout, { status }: Summary, nowMs: number): Unwritten | undefined {
    const { statusMayLagMs = 0, unwritten: { sinceMs = nowMs } = {} } = this.#options;
    if (nowMs >= sinceMs + statusMayLagMs) return undefined;
    if (!isRoutine(basis.status, status) || sameJson(basis.status, status)) return undefined;
    return { basis, progress: this.#progress, notices: this.#notices.splice(0), sinceMs };
  }

  /** A ReplicaSet counts its pods within moments of being resized, and one status write can tell of both. */
  async #awaitPodCounts({ standing }: Plan, { status }: Summary): Promise<MustPlanAgain> {
    const world = this.#world;
    const leftMs = (this.#firstSentAtMs ?? -Infinity) + podCountsMs - world.now();
    if (!world.untilChanged || this.#options.statusMayLagMs || leftMs <= 0) return false;
    if (status.phase !== "Progressing" || !standing?.release.revisions.some(({ pods, size }) => pods !== size))
      return false;
    await world.untilChanged(leftMs);
    return true;
  }

  /** Status is also where clients put their orders, so when it changes, decisions start again from what it says. */
  #rebase(rollout: Rollout): void {
    const basis = this.#basis;
    if (basis?.metadata.uid !== rollout.metadata.uid || !sameJson(basis?.status, rollout.status)) {
      this.#progress = readProgress(rollout.status);
      this.#forgetDecisions();
    }
    this.#basis = rollout;
  }

  #forgetDecisions(): void {
    this.#notices = this.#notices.filter(({ isDecision }) => !isDecision);
  }

  #announce(rollout: Rollout): void {
    for (const { notice } of this.#notices.splice(0)) this.#world.events.record(rollouts, rollout, notice);
  }

  /** Stops at the first failure that later writes may depend on. */
  async #apply(actions: readonly Action[], planned: Rollout | undefined): Promise<MustPlanAgain> {
    let hasSent = false;
    const hasFailed = ({ write }: Action): boolean => this.#failures.has(describe(write));
    for (const batch of batchesOf(actions)) {
      const untried = batch.filter((action) => !hasFailed(action));
      if (untried.length > 0) {
        // The change may be an abort.
        if (hasSent && this.#world.rollout(this.#ref) !== planned) break;
        hasSent = true;
        const outcomes = await Promise.all(untried.map((action) => this.#send(action)));
        if (outcomes.includes("outdated")) break;
      }
      if (batch.some((action) => !action.isolated && hasFailed(action))) break;
    }
    return hasSent;
  }

  async #send({ write, notices = [] }: Action): Promise<"written" | "outdated" | "failed"> {
    const id = describe(write);
    if (write.verb === "evict" || write.resource === pods) this.#fetched = { ...this.#fetched, pods: undefined };
    try {
      await this.#world.write(write, { urgent: this.#progress.abort });
      this.#notices.push(...notices.map((notice) => ({ notice, isDecision: false })));
      return "written";
    } catch (error) {
      // The caches now show what was in the way. One that keeps being in the way is something they cannot show.
      const conflicts = (this.#conflicts.get(id) ?? 0) + 1;
      this.#conflicts.set(id, conflicts);
      if (hasStatus(error, 404, 409) && conflicts <= mostConflicts) return "outdated";
      this.#fail(id, error, write.verb === "evict" && hasStatus(error, 429));
      return "failed";
    }
  }

  /** A refusal, such as a PodDisruptionBudget's, is an answer: the plan's own timer asks again. */
  #fail(id: string, error: unknown, isRefusal = false): void {
    const message = `cannot ${id}: ${error instanceof Error ? error.message : String(error)}`;
    this.#failures.set(id, { message, error: isRefusal ? undefined : error });
  }

  async #fetch({ needs }: Plan): Promise<MustPlanAgain> {
    const need = needs.find(({ kind }) => !this.#failures.has(`read ${kind}`));
    if (!need) return false;
    try {
      this.#fetched = { ...this.#fetched, ...(await this.#world.fetch(need, this.#ref.namespace)) };
    } catch (error) {
      this.#fail(`read ${need.kind}`, error);
    }
    return true;
  }

  async #writeStatus(rollout: Rollout, { status, notices }: Summary): Promise<MustPlanAgain> {
    const patch = diff(rollout.status, status);
    if (!patch) return false;
    if (status.phase === "Healthy" && rollout.status?.phase !== "Healthy") await this.#announceBefore(rollout, status);

    const { metadata: target } = rollout;
    const ifVersion = target.resourceVersion;
    const write = {
      verb: "patch",
      resource: rollouts,
      target,
      subresource: "status",
      patch: { status: patch },
      ifVersion,
    } as const;
    try {
      const written = (await this.#world.write(write, { urgent: this.#progress.abort })) as Rollout;
      this.#hasAborted ||= notices.some(({ reason }) => reason === "RolloutAborted");
      this.#notices.push(...notices.map((notice) => ({ notice, isDecision: true })));
      this.#announce(written);
      this.#progress = readProgress(written.status);
      // A field that the CRD prunes makes no new version, and sending it again would not either.
      return written.metadata.resourceVersion !== ifVersion;
    } catch (error) {
      if (hasStatus(error, 404, 409)) return true;
      throw error;
    }
  }

  /** Whoever waits for Healthy may read the events next. */
  async #announceBefore(rollout: Rollout, status: RolloutStatus): Promise<void> {
    this.#announce({ ...rollout, status });
    await this.#world.events.flush(rollout);
  }

  /** The Rollout is gone. Its children follow by garbage collection; what it only borrowed is handed back. */
  async #cleanUp(): Promise<PassResult | undefined> {
    const ref = this.#ref;
    const world = this.#world;
    const actions = world.observe(ref, (cluster) => releaseActions(ref, cluster.claimsOf(ref), world.routers))?.result;
    if (!actions?.length || (await world.exists(ref))) return {};
    return (await this.#apply(actions, undefined)) ? undefined : {};
  }
}

/** Patches of pods do not depend on each other and may be thousands, so several go at once. Any other write goes alone. */
function batchesOf(actions: readonly Action[]): Action[][] {
  const patchesPod = ({ write }: Action): boolean => write.verb === "patch" && write.resource === pods;
  const batches: Action[][] = [];
  for (const action of actions) {
    const last = batches.at(-1);
    if (last && last.length < podsAtOnce && [...last, action].every(patchesPod)) last.push(action);
    else batches.push([action]);
  }
  return batches;
}

function describe(write: Write): string {
  if (write.verb === "evict") return `evict Pod ${keyOf(write.target)}`;
  const target = write.verb === "create" ? write.object.metadata : write.target;
  return `${write.verb} ${write.resource.kind} ${keyOf(target)}`;
}
