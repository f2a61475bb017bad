/** Replays the API server's history and judges each of the controllers' writes. It shares no code with them. */
import { type Routing, sharesOf } from "../simulation/data-plane.ts";
import { foreign } from "../simulation/manifests.ts";
import { isAtRest } from "./ends.ts";
import { availableOf, type Entry, Family, hashOf } from "./record.ts";

/** How long after someone else's change a write that was planned without it may still arrive. */
const UNSEEN_MS = 5000;

export class Findings {
  /** How often each rule had something to judge. */
  readonly checks: Record<string, number> = {};
  readonly ends = { promoted: 0, aborted: 0, fleetSyncs: 0 };
  readonly violations: string[] = [];
  /** The change that is being judged. */
  at: Entry;

  ensure(rule: string, holds: unknown, detail: string): void {
    const { object, version } = this.at;
    this.checks[rule] = (this.checks[rule] ?? 0) + 1;
    if (!holds) this.violations.push(`${rule}: ${detail} (${object.kind} ${object.metadata.name}, version ${version})`);
  }
}

export function check(entries: readonly Entry[], propagationDelayMs: number): Findings {
  const findings = new Findings();
  const fleet = new FleetRules(findings);
  const rollouts = new Map<string, RolloutRules>();
  for (const entry of entries) {
    findings.at = entry;
    const name = Family.nameFor(entry.object);
    if (entry.object.kind === "Application") fleet.take(entry.object);
    else {
      const start = () => new RolloutRules(new Family(name), findings, propagationDelayMs);
      rollouts.getOrInsertComputed(name, start).take(entry);
    }
  }
  for (const rules of rollouts.values()) rules.releaseHasEnded();
  return findings;
}

const imageOf = ({ spec }) => spec.template.spec.containers[0].image;
const sum = (counts: Iterable<number>) => [...counts].reduce((total, count) => total + count, 0);

class RolloutRules {
  readonly #family: Family;
  readonly #findings: Findings;
  readonly #propagationDelayMs: number;
  /** Routings that late proxies may still follow. */
  #past: { routing: Routing; untilMs: number }[] = [];
  /** How things stood before someone else last changed them. */
  #unseen = { untilMs: 0, routing: {}, pods: new Map<string, number>() };
  /** By Service, the hash that someone else has replaced, until the controller shows that it knows by writing there. */
  readonly #unseenSelectors = new Map<string, { hash: string; untilMs: number }>();
  /** Each gate that has had its evidence, as `hash/gate`. */
  readonly #evidence = new Set<string>();

  constructor(family: Family, findings: Findings, propagationDelayMs: number) {
    this.#family = family;
    this.#findings = findings;
    this.#propagationDelayMs = propagationDelayMs;
  }

  take(entry: Entry): void {
    const family = this.#family;
    const { object, request } = entry;
    const { kind } = object;
    const [before, after] = [family.get(kind, object.metadata.name), entry.deleted ? undefined : object];
    const { routing } = family;
    const pods = new Map(family.all("ReplicaSet").map((each) => [hashOf(each), availableOf(each)]));
    const isRoute = ["Service", "VirtualService", "Ingress"].includes(kind);
    if (kind === "Rollout" && before && imageOf(before) !== imageOf(object)) this.releaseHasEnded();
    family.take(entry);
    if (kind === "Service") this.#noteSelector(entry, routing);

    if (kind === "AnalysisRun" || kind === "Experiment") this.#noteEvidence(object, before);
    else if (request && kind === "Rollout") this.#judgeStatus(before, after);
    else if (request && isRoute) this.#judgeRoute(routing, entry);
    else if (request) this.#judgeSize(before, after, pods, request);
    else if (isRoute || (kind === "ReplicaSet" && before?.spec.replicas !== after?.spec.replicas)) {
      const untilMs = entry.atMs + UNSEEN_MS;
      this.#unseen = entry.atMs < this.#unseen.untilMs ? { ...this.#unseen, untilMs } : { untilMs, routing, pods };
    }
  }

  #noteSelector({ object: { metadata }, request, atMs }: Entry, routingBefore: Routing): void {
    const hash = routingBefore[metadata.name]?.hash;
    if (request) this.#unseenSelectors.delete(metadata.name);
    else if (hash) this.#unseenSelectors.getOrInsert(metadata.name, { hash, untilMs: atMs + UNSEEN_MS });
  }

  /** No write to a route can be made conditional on a Service, so the two may cross. */
  #believedShares(routing: Routing, atMs: number): Map<string, number> {
    const believed = Object.entries(routing).map(([service, { weight, hash }]) => {
      const unseen = this.#unseenSelectors.get(service);
      return [service, { weight, hash: atMs < unseen?.untilMs ? unseen.hash : hash }];
    });
    return sharesOf([Object.fromEntries(believed)]);
  }

  /** A Service that has lost its hash selects every revision, and the controller may know that before it writes there. */
  #podsBehind(hash: string, atMs: number): number {
    const family = this.#family;
    const selectsAll = [...this.#unseenSelectors].some(
      ([name, unseen]) =>
        unseen.hash === hash && atMs < unseen.untilMs && family.get("Service", name) && !family.routing[name]?.hash,
    );
    return sum((selectsAll ? family.all("ReplicaSet") : [family.replicaSet(hash)]).map(availableOf));
  }

  #podsFor(share: number, replicaSet): number {
    const isExperiments = replicaSet?.metadata.ownerReferences[0].kind === "Experiment";
    return Math.ceil(((isExperiments ? 1 : this.#family.rollout.spec.replicas) * share) / 100);
  }

  #judgeRoute(routingBefore: Routing, { object, request }: Entry): void {
    const family = this.#family;
    const { spec, status = {} } = family.rollout;
    const before = this.#believedShares(routingBefore, request.atMs);
    this.#past.push({ routing: routingBefore, untilMs: request.atMs + this.#propagationDelayMs });
    for (const [hash, share] of this.#believedShares(family.routing, request.atMs)) {
      if (share <= (before.get(hash) ?? 0)) continue;
      const replicaSet = family.replicaSet(hash);
      const believed = request.atMs < this.#unseen.untilMs ? this.#unseen.pods.get(hash) : 0;
      const pods = Math.max(this.#podsBehind(hash, request.atMs), believed ?? 0);
      const got = `${hash} got ${share}%`;
      this.#findings.ensure(
        "capacity before traffic",
        pods >= this.#podsFor(share, replicaSet),
        `${got} with ${pods} pods, routed as ${JSON.stringify(family.routing)}`,
      );
      if (!family.replicaSet(status.stableRS) || hash === status.stableRS) continue;
      const isAborted = status.abortedAt && hash === status.currentPodHash;
      this.#findings.ensure("abort outranks everything", !isAborted, `${got} after its abort`);
      if (spec.strategy.blueGreen?.prePromotionAnalysis) this.#requireEvidence(hash, "PrePromotion");
    }
    if (object.metadata.ownerReferences) return;
    const isKept =
      Object.entries(foreign).every(([key, value]) => object.metadata.annotations[key] === value) &&
      (object.kind !== "Service" || object.spec.selector.app === family.name);
    this.#findings.ensure("touch only what is ours", isKept, "a field of its owner's has changed");
  }

  #judgeSize(before, after, podsBefore: Map<string, number>, { atMs, answeredAtMs }: Entry["request"]): void {
    const family = this.#family;
    const { replicas, strategy } = family.rollout.spec;
    const [from, to] = [before?.spec.replicas ?? 0, after?.spec.replicas ?? 0];
    const unseen = atMs < this.#unseen.untilMs ? this.#unseen : undefined;
    if (from === to) return;
    if (strategy.canary && !strategy.canary.trafficRouting) {
      // Both limits default to a quarter of the replicas.
      const all = family.all("ReplicaSet");
      const [total, available] = [sum(all.map(({ spec }) => spec.replicas)), sum(all.map(availableOf))];
      const isWithin =
        to > from ? total <= replicas * 1.25 : available >= Math.min(sum(podsBefore.values()), replicas * 0.75);
      this.#findings.ensure(
        "maxSurge and maxUnavailable",
        isWithin || unseen,
        `${available} of ${total} pods are available`,
      );
    } else if (to < from) {
      const hash = hashOf(before);
      this.#past = this.#past.filter(({ untilMs }) => untilMs > answeredAtMs);
      const shareWith = (now: Routing) => sharesOf([now, ...this.#past.map(({ routing }) => routing)]).get(hash) ?? 0;
      const share = Math.min(shareWith(family.routing), shareWith(unseen?.routing ?? family.routing));
      const earlyMs = Math.max(0, ...this.#past.map(({ untilMs }) => untilMs - answeredAtMs));
      const detail = `cut to ${to} pods while proxies may send it ${share}% for up to ${earlyMs} ms more`;
      this.#findings.ensure("drain before removal", to >= this.#podsFor(share, before), detail);
    }
  }

  #noteEvidence(child, before): void {
    const { metadata, status } = child;
    if (status?.phase !== "Successful" || before?.status?.phase === "Successful" || child.spec.terminate) return;
    if (child.kind === "Experiment") return void this.#evidence.add(`${hashOf(child)}/Experiment`);
    const isMeasured = child.spec.metrics.every(
      ({ count }, index) => status.metricResults?.[index]?.successful >= count,
    );
    this.#findings.ensure("only evidence opens a gate", isMeasured, "it succeeded without its measurements");
    if (metadata.labels?.["rollout-type"]) this.#evidence.add(`${hashOf(child)}/${metadata.labels["rollout-type"]}`);
  }

  #requireEvidence(hash: string, gate: string): void {
    const holds = this.#evidence.has(`${hash}/${gate}`);
    this.#findings.ensure("only evidence opens a gate", holds, `${hash} passed ${gate} without a verdict`);
  }

  #judgeStatus({ status: before = {}, spec: specBefore }, { status: after = {}, spec }): void {
    const findings = this.#findings;
    const hash = after.currentPodHash;
    findings.ensure(
      "touch only what is ours",
      JSON.stringify(spec) === JSON.stringify(specBefore),
      "its spec has changed",
    );
    if (after.phase && after.phase !== "Healthy")
      findings.ensure("every wait has a reason", after.message, `${after.phase} has no message`);
    // With no stable, as on the first deploy, there is nothing else to serve.
    if (!this.#family.replicaSet(before.stableRS) || before.stableRS === hash) return;

    if (before.abort && before.currentPodHash === hash) {
      findings.ensure(
        "abort outranks everything",
        after.abort && after.stableRS === before.stableRS,
        "the abort was lost",
      );
    }
    if (after.abortedAt && !before.abortedAt && !spec.strategy.canary?.dynamicStableScale) {
      const isBack = !sharesOf([this.#family.routing]).has(hash);
      findings.ensure(
        "abort outranks everything",
        isBack || /cannot |not found/.test(after.message),
        `traffic stayed: ${after.message}`,
      );
    }
    const isPromoted = after.stableRS === hash;
    const from = before.currentPodHash === hash ? before.currentStepIndex : 0;
    for (const step of spec.strategy.canary?.steps.slice(from, isPromoted ? undefined : after.currentStepIndex) ?? []) {
      if (step.analysis || step.experiment) this.#requireEvidence(hash, step.analysis ? "Step" : "Experiment");
    }
    if (isPromoted && spec.strategy.blueGreen?.postPromotionAnalysis) this.#requireEvidence(hash, "PostPromotion");
  }

  releaseHasEnded(): void {
    const family = this.#family;
    const { rollout } = family;
    const stable = family.replicaSet(rollout.status.stableRS);
    const isPromoted = stable && imageOf(stable) === imageOf(rollout);
    const { quality } = rollout.metadata.labels;
    const detail = `${family.name}, ${quality}, ended ${rollout.status.phase}: ${rollout.status.message}`;
    this.#findings.ensure("the right end", isAtRest(family) && isPromoted === (quality === "good"), detail);
    if (rollout.metadata.generation > 1) this.#findings.ends[isPromoted ? "promoted" : "aborted"]++;
  }
}

const STEPS = ["dev", "staging", "prod"];

class FleetRules {
  readonly #findings: Findings;
  readonly #operating = new Set<string>();
  /** Both as `env/commit`. */
  readonly #requested = new Set<string>();
  readonly #succeeded = new Set<string>();

  constructor(findings: Findings) {
    this.#findings = findings;
  }

  take({ metadata, operation, status }): void {
    const { env } = metadata.labels;
    const { phase, syncResult } = status?.operationState ?? {};
    if (phase === "Succeeded") this.#succeeded.add(`${env}/${syncResult.revision}`);
    const begins = operation && !this.#operating.has(env);
    this.#operating[operation ? "add" : "delete"](env);
    if (!begins) return;

    const { revision } = operation.sync;
    const isItsTurn = STEPS.slice(0, STEPS.indexOf(env)).every((each) => this.#succeeded.has(`${each}/${revision}`));
    this.#findings.ensure("a fleet goes in order", isItsTurn, `${revision} came before an earlier step had it`);
    this.#findings.ensure(
      "one sync for each release",
      !this.#requested.has(`${env}/${revision}`),
      `${revision} came again`,
    );
    this.#requested.add(`${env}/${revision}`);
    this.#findings.ends.fleetSyncs++;
  }
}
