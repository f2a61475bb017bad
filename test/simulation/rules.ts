/** The safety rules, checked around each of the controller's writes. They share no code with the planner. */
import { analysisRuns, ingresses, replicaSets, rollouts, services } from "../../src/api/resources.ts";
import { type Cluster, hashOf } from "./cluster.ts";
import type { DataPlane } from "./data-plane.ts";
import { foreign, ref, virtualServices } from "./manifests.ts";

export function ensure(holds: unknown, rule: string, detail: () => string) {
  if (!holds) throw new Violation(`${rule}: ${detail()}`);
}

export class Violation extends Error {}

export class Rules {
  readonly #cluster: Cluster;
  readonly #dataPlane: DataPlane;
  /** ReplicaSets that the controller made smaller than `replicas`, and that have not been whole since. */
  readonly #shrunk = new Set<string>();
  readonly #onceStable = new Set<string>();

  constructor(cluster: Cluster, dataPlane: DataPlane) {
    this.#cluster = cluster;
    this.#dataPlane = dataPlane;
  }

  /** The spec that the controller knows of. */
  get #spec() {
    return this.#cluster.cache.get(rollouts, ref).spec;
  }

  notePods() {
    for (const replicaSet of this.#cluster.server.all(replicaSets)) {
      if (this.#cluster.readyPods(replicaSet) >= this.#spec.replicas) this.#shrunk.delete(hashOf(replicaSet));
    }
  }

  around(write, isAborting: boolean, send: () => unknown) {
    const cluster = this.#cluster;
    const dataPlane = this.#dataPlane;
    const before = write.target && cluster.server.get(write.resource, write.target);
    if (write.resource === rollouts) {
      const after = send();
      this.#abortIsKept(before, after);
      this.#onlyEvidenceOpensGates(before, after);
      return after;
    }
    if (write.resource === replicaSets) {
      const available = this.#availablePods();
      const after = send();
      this.#podsOutlastTraffic(before, after);
      this.#limitsHold(before, after, available);
      return after;
    }
    const [shares, worstShares] = [dataPlane.shares(), dataPlane.worstShares()];
    const after = send();
    dataPlane.update();
    this.#capacityPrecedesTraffic(shares, dataPlane.shares(), isAborting);
    this.#capacityPrecedesTraffic(worstShares, dataPlane.worstShares(), isAborting);
    this.#foreignFieldsStay(write.resource, after);
    return after;
  }

  #podsFor(share: number) {
    return Math.ceil((this.#spec.replicas * share) / 100);
  }

  /** The fewest pods that the user has said are enough for a canary. */
  #podsAskedFor(share: number) {
    const { steps = [], replicaProgressThreshold: threshold } = this.#spec.strategy.canary ?? {};
    const scales = steps.map(({ setCanaryScale: scale }) => scale?.replicas ?? this.#podsFor(scale?.weight ?? 100));
    const pods = Math.min(this.#podsFor(share), ...scales.filter((count) => count > 0));
    return Math.ceil((pods * (threshold?.value ?? 100)) / 100);
  }

  #capacityPrecedesTraffic(before: Map<string, number>, after: Map<string, number>, isAborting: boolean) {
    const cluster = this.#cluster;
    const stable = cluster.cache.get(rollouts, ref).status?.stableRS;
    const isDead = (hash: string) =>
      !cluster.cache.get(replicaSets, cluster.replicaSet(hash)?.metadata ?? ref)?.status?.availableReplicas;
    const isRetreat = isAborting || [...before.keys()].some((hash) => hash !== stable && isDead(hash));
    for (const [hash, share] of after) {
      if (share <= (before.get(hash) ?? 0) || this.#spec.replicas === 0) continue;
      const replicaSet = cluster.replicaSet(hash);
      const pods = replicaSet ? cluster.believedPods(replicaSet) : 0;
      const mayRush = isRetreat && !this.#shrunk.has(hash);
      const needed = hash !== stable ? this.#podsAskedFor(share) : mayRush ? 1 : this.#podsFor(share);
      ensure(pods >= needed, "capacity before traffic", () => `${hash} got ${share}% with ${pods} of ${needed} pods`);
    }
  }

  #podsOutlastTraffic(before, after) {
    const size = after?.spec.replicas ?? 0;
    if (!before || size >= before.spec.replicas) return;
    const hash = hashOf(before);
    if (size < this.#spec.replicas) this.#shrunk.add(hash);
    const share = this.#dataPlane.worstShares().get(hash) ?? 0;
    const isStable = hash === this.#cluster.rollout.status?.stableRS;
    const needed = isStable ? this.#podsFor(share) : this.#podsAskedFor(share);
    ensure(size >= needed, "drain before removal", () => `${hash} cut to ${size} pods with ${share}% of traffic`);
  }

  #availablePods() {
    return this.#cluster.server.all(replicaSets).reduce((sum, each) => sum + this.#cluster.believedPods(each), 0);
  }

  #limitsHold(before, after, availableBefore: number) {
    const { replicas, strategy } = this.#spec;
    if (!strategy.canary || strategy.canary.trafficRouting || !after) return;
    const scaled = (limit = "25%") => (typeof limit === "string" ? (Number.parseInt(limit) * replicas) / 100 : limit);
    const surge = Math.ceil(scaled(strategy.canary.maxSurge));
    const unavailable = Math.floor(scaled(strategy.canary.maxUnavailable)) || Number(surge === 0);
    const total = this.#cluster.server.all(replicaSets).reduce((sum, each) => sum + each.spec.replicas, 0);
    const hasGrown = after.spec.replicas > (before?.spec.replicas ?? 0);
    ensure(!hasGrown || total <= replicas + surge, "maxSurge", () => `${total} pods for ${replicas} replicas`);
    // A pod that has only just become ready is not yet known to be.
    const known = this.#cluster.cache
      .all(replicaSets)
      .reduce((sum, each) => sum + Math.min(each.spec.replicas, each.status?.availableReplicas ?? 0), 0);
    const available = this.#availablePods();
    const least = Math.min(availableBefore, known, replicas - unavailable);
    ensure(available >= least, "maxUnavailable", () => `${available} pods available, down from ${availableBefore}`);
  }

  #abortIsKept({ status: before = {} }, { status: after = {} }) {
    // A first deploy has nothing to go back to, so an abort does nothing.
    if (!before.stableRS) return;
    const isSameRelease = before.currentPodHash === after.currentPodHash && before.stableRS !== before.currentPodHash;
    const isOverruled = before.abortedAt && before.promoteFull;
    const isLost =
      before.abort && isSameRelease && !isOverruled && (!after.abort || after.stableRS !== before.stableRS);
    ensure(!isLost, "abort outranks everything", () => `status became ${JSON.stringify(after)}`);
  }

  /** What an abort must have achieved after one undisturbed pass. */
  abortHasActed() {
    const { status = {}, spec } = this.#cluster.rollout;
    const stable = this.#cluster.replicaSet(status.stableRS);
    if (!status.abort || !stable || !this.#dataPlane.current.stable.hash) return;
    ensure(status.phase === "Degraded", "abort outranks everything", () => `the phase is ${status.phase}`);
    const isHandedOver = spec.strategy.blueGreen || this.#dataPlane.shares().has(status.stableRS);
    const wasEverShrunk = spec.strategy.canary?.dynamicStableScale;
    if (wasEverShrunk || !isHandedOver || !stable.status?.availableReplicas || stable.spec.replicas < spec.replicas)
      return;
    const strays = [...this.#dataPlane.shares().keys()].filter((hash) => hash !== status.stableRS);
    ensure(strays.length === 0, "abort outranks everything", () => `traffic still reaches ${strays.join()}`);
  }

  #onlyEvidenceOpensGates({ status: before = {}, spec }, { status: after = {} }) {
    const hash = after.currentPodHash;
    const proven = new Set(this.#onceStable);
    if (after.stableRS) this.#onceStable.add(after.stableRS);
    if (!before.stableRS || before.promoteFull || spec.rollbackWindow) return;

    const runsOf = (revision: string) =>
      this.#cluster.server.all(analysisRuns).filter((run) => hashOf(run) === revision);
    const hasPassed = (revision: string, type: string, step?: number) =>
      proven.has(revision) ||
      runsOf(revision).some(
        ({ metadata: { labels }, status }) =>
          labels["rollout-type"] === type &&
          labels["step-index"] === step?.toString() &&
          status?.message === "measured" &&
          status.phase === "Successful",
      );
    const from = before.currentPodHash === hash ? before.currentStepIndex : 0;
    for (const [index, step] of (spec.strategy.canary?.steps ?? []).entries()) {
      const isPassedOver = step.analysis && from <= index && index < after.currentStepIndex;
      ensure(
        !isPassedOver || hasPassed(hash, "Step", index),
        "only evidence opens a gate",
        () => `step ${index} had no verdict`,
      );
    }
    const { prePromotionAnalysis, postPromotionAnalysis } = spec.strategy.blueGreen ?? {};
    if (after.stableRS === before.stableRS || !before.blueGreen?.activeSelector) return;
    // One write may both promote a revision and start the next.
    const promoted = after.stableRS;
    const isProven =
      (!prePromotionAnalysis || hasPassed(promoted, "PrePromotion")) &&
      (!postPromotionAnalysis || hasPassed(promoted, "PostPromotion"));
    ensure(isProven, "only evidence opens a gate", () => `${promoted} was promoted without a verdict`);
  }

  #foreignFieldsStay(resource, object) {
    if (![services.plural, ingresses.plural, virtualServices.plural].includes(resource.plural)) return;
    const isKept =
      Object.keys(foreign).every((key) => object.metadata.annotations[key] === foreign[key]) &&
      (!object.spec.selector || object.spec.selector.app === "web") &&
      (!object.spec.http || object.spec.http.find(({ name }) => name === "main").retries);
    ensure(isKept, "touch only what is ours", () => JSON.stringify(object));
  }
}
