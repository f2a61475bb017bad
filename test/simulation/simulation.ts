/** Runs the real planner and pass through one history, on a virtual clock, and throws if a safety rule is broken. */
import { timestamp } from "../../src/api/object.ts";
import { analysisRuns, experiments, pods, replicaSets, rollouts } from "../../src/api/resources.ts";
import { ApiError } from "../../src/kube/api-error.ts";
import { Landings } from "../../src/rollout/landings.ts";
import { viewOf } from "../../src/rollout/offline/store-view.ts";
import { runPass } from "../../src/rollout/pass.ts";
import { builtInRouters } from "../../src/traffic/routers.ts";
import { Cluster, hashOf } from "./cluster.ts";
import { DataPlane, propagationDelayMs } from "./data-plane.ts";
import type { Event, History, Tick } from "./histories.ts";
import { manifestsOf, podTemplate, pristineRoute, ref, virtualServices } from "./manifests.ts";
import { ensure, Rules, Violation } from "./rules.ts";

const isRunning = (child) => !["Successful", "Failed", "Inconclusive"].includes(child.status?.phase);
const calm: Tick = {
  waitMs: 0,
  podsStarted: 99,
  lagging: undefined,
  isRouterSlow: undefined,
  isBacklogged: undefined,
  fault: undefined,
};

export async function simulate(history: History, trace?: (line: string) => void) {
  const simulation = new Simulation(history, trace);
  for (const tick of history.firstTicks ?? []) await simulation.tick(tick);
  await simulation.settle();
  simulation.happen({ kind: "release", image: "v2" });
  for (const { event, ticks } of history.turns) {
    simulation.happen(event);
    for (const tick of ticks) await simulation.tick(tick);
  }
  await simulation.settle();
  simulation.checkEnd();
}

class Simulation {
  readonly #cluster = new Cluster();
  readonly #kind: string;
  readonly #dataPlane: DataPlane;
  readonly #rules: Rules;
  readonly #trace;
  readonly #routers;
  readonly #view;
  /** It outlives crashes here, as a successor waits out a Lease, which is longer than a drain. */
  readonly #landings = new Landings(propagationDelayMs);
  #answers = new Map();
  #inquiries = [];
  #wakeAtMs: number | undefined;
  #unwritten;
  #isDue = true;

  constructor(history: History, trace) {
    this.#kind = history.strategy.kind;
    this.#trace = trace;
    for (const [resource, object] of manifestsOf(history)) this.#cluster.write({ verb: "create", resource, object });
    this.#cluster.deliver();
    const isSlow = Boolean(history.hasVerifier) && this.#kind !== "blueGreen";
    this.#dataPlane = new DataPlane(this.#cluster, this.#kind, isSlow);
    this.#rules = new Rules(this.#cluster, this.#dataPlane);
    const verify = async () =>
      this.#dataPlane.isCaughtUp ? { kind: "verified" } : { kind: "pending", reason: "slow" };
    this.#routers = isSlow
      ? new Map([...builtInRouters].map(([name, router]) => [name, { ...router, verify }]))
      : builtInRouters;
    this.#view = viewOf(this.#cluster.cache, this.#routers);
  }

  /** People and their tools write what the plugin, `kubectl` and a GitOps sync write. */
  happen(event: Event) {
    const cluster = this.#cluster;
    const { spec, status = {} } = cluster.rollout;
    const change = (patch: object) => cluster.patch(rollouts, ref, patch);
    this.#trace?.(`> ${JSON.stringify(event)}`);
    switch (event.kind) {
      case "release":
        return change({ spec: { template: podTemplate(event.image) } });
      case "scale":
        return change({ spec: { replicas: event.replicas } });
      case "pause":
        return change({ spec: { paused: event.paused } });
      case "restart":
        return change({ spec: { restartAt: timestamp(cluster.nowMs) } });
      case "abort":
      case "retry":
        return change({ status: { abort: event.kind === "abort" } });
      case "promoteFull":
        return status.stableRS !== status.currentPodHash && change({ status: { promoteFull: true } });
      case "promote": {
        const skips = !status.pauseConditions && status.currentStepIndex < spec.strategy.canary?.steps?.length;
        return change({
          status: { pauseConditions: null, currentStepIndex: skips ? status.currentStepIndex + 1 : undefined },
        });
      }
      case "losePod":
        return cluster.pods.length > 0 && cluster.lose(cluster.pods[event.index % cluster.pods.length]);
      case "breakStable":
        return cluster.replicaSet(status.stableRS) && cluster.crashLoop(cluster.replicaSet(status.stableRS));
      case "verdict":
        return this.#judge(event.phase, () => true);
      case "resetRoute":
        return this.#kind.startsWith("istio") && this.#resetRoute();
      case "nothing":
        return undefined;
    }
  }

  /** The controller answers for its own moves only, and for repairing this one. */
  #resetRoute() {
    this.#cluster.patch(virtualServices, ref, { spec: pristineRoute(this.#kind) });
    this.#cluster.refresh(virtualServices, ref);
    this.#dataPlane.update();
    this.#dataPlane.forgetPast();
    this.#isDue = true;
  }

  #judge(phase: string, isDue: (child) => boolean) {
    for (const resource of [analysisRuns, experiments]) {
      for (const child of this.#cluster.server.all(resource).filter(isRunning).filter(isDue)) {
        this.#cluster.patch(resource, child.metadata, {
          status: { phase, message: child.spec.terminate ? "cut short" : "measured" },
        });
      }
    }
  }

  /** A run that is cut short says Successful, as upstream's does: it must not be taken for evidence. */
  #runChildren() {
    this.#judge("Successful", ({ spec }) => spec.terminate);
    for (const { metadata, spec } of this.#cluster.server.all(experiments).filter(({ status }) => !status)) {
      const templateStatuses = spec.templates.map(({ name }) => ({
        name,
        serviceName: name,
        podTemplateHash: name,
        availableReplicas: 1,
      }));
      this.#cluster.patch(experiments, metadata, { status: { phase: "Running", templateStatuses } });
    }
  }

  /** Says whether the controller had any cause to run. As in production, it runs only on a change or a timer. */
  async tick(tick: Tick) {
    const { waitMs, podsStarted, lagging, isRouterSlow, fault } = tick;
    const cluster = this.#cluster;
    cluster.nowMs += waitMs;
    cluster.runReplicaSetController();
    cluster.startPods(podsStarted);
    if (podsStarted > 0) cluster.runReplicaSetController();
    this.#runChildren();
    if (!isRouterSlow) this.#dataPlane.catchUp();
    for (const { subject, ask } of this.#inquiries) this.#answers.set(subject, await ask());

    const hasNews = cluster.deliver(lagging);
    this.#rules.notePods();
    if (!hasNews && !this.#isDue && this.#inquiries.length === 0 && !(this.#wakeAtMs <= cluster.nowMs)) return false;
    await this.#pass(tick);
    if (!fault && !lagging) this.#rules.abortHasActed();
    return true;
  }

  async #pass({ podsStarted, lagging, isBacklogged, fault }: Tick) {
    const cluster = this.#cluster;
    let [writes, isDead, violation] = [0, false, undefined];
    const write = async (request, { urgent }) => {
      const trouble = writes++ === fault?.atWrite ? fault.kind : undefined;
      if (isDead || violation || trouble === "refusal") throw new ApiError({ code: 500 });
      if (trouble === "slowWrite") cluster.nowMs += 2 * propagationDelayMs;
      if (trouble === "abort") this.happen({ kind: "abort" });
      try {
        const reply = this.#send(request, urgent, trouble === "lostReply");
        isDead = trouble === "crash";
        return reply;
      } catch (error) {
        if (error instanceof Violation) violation = error;
        throw error;
      }
    };
    const world = {
      write,
      propagationDelayMs,
      landings: this.#landings,
      routers: this.#routers,
      events: { record() {}, async flush() {} },
      now: () => cluster.nowMs,
      rollout: () => cluster.cache.get(rollouts, ref),
      observe: (_, read) => ({ result: read(this.#view) }),
      answers: () => this.#answers,
      exists: async () => true,
      untilChanged: async (limitMs) => {
        if (podsStarted > 0) cluster.runReplicaSetController();
        if (!cluster.deliver(lagging)) cluster.nowMs += limitMs;
        this.#rules.notePods();
      },
      fetch: async (need) =>
        need.kind === "pods"
          ? { pods: cluster.listPods() }
          : { stableTemplate: cluster.server.get(replicaSets, { ...ref, name: need.replicaSet }).spec.template },
    };
    const options = { statusMayLagMs: isBacklogged ? 60_000 : 0, unwritten: this.#unwritten };
    const result = await runPass(world, ref, options).catch((error) => ({
      error,
    }));
    if (violation) throw violation;
    if (result.error && !(result.error instanceof ApiError && fault)) throw result.error;

    this.#isDue = isDead || Boolean(result.error);
    this.#wakeAtMs = result.wakeAtMs;
    this.#unwritten = isDead ? undefined : result.unwritten;
    this.#inquiries = isDead ? [] : (result.inquiries ?? []);
    this.#answers = new Map();
    if (isDead) cluster.deliver();
  }

  #send(write, isAborting: boolean, isReplyLost: boolean) {
    const cluster = this.#cluster;
    const target = write.target ?? write.object.metadata;
    const line = `${write.verb} ${write.resource?.kind} ${target.name} ${JSON.stringify(write.patch ?? write.object?.spec.replicas)}`;
    this.#trace?.(`  ${timestamp(cluster.nowMs).slice(14)} ${line}`);
    if (write.verb === "evict" || write.resource === pods) return cluster.writePod(write);
    try {
      const reply = this.#rules.around(write, isAborting, () => cluster.write(write));
      if (isReplyLost) throw new ApiError({ code: 504 });
      return reply;
    } finally {
      cluster.refresh(write.resource, target);
    }
  }

  /** Lets time pass without faults, with people promoting and analyses passing, until nothing more happens. */
  async settle() {
    const cluster = this.#cluster;
    if (cluster.rollout.spec.paused) this.happen({ kind: "pause", paused: false });
    for (let turn = 0; turn < 300; turn++) {
      if ((await this.tick(calm)) || (await this.tick(calm))) continue;
      const isGate = (child) => child.metadata.labels["rollout-type"] !== "Background";
      const gates = [analysisRuns, experiments]
        .flatMap((each) => cluster.server.all(each))
        .filter(isRunning)
        .filter(isGate);
      if (cluster.rollout.status.pauseConditions) this.happen({ kind: "promote" });
      else if (gates.length > 0) this.#judge("Successful", isGate);
      else if (this.#wakeAtMs === undefined) return;
      else cluster.nowMs = this.#wakeAtMs;
    }
    ensure(false, "a settled object costs nothing", () => "it never went quiet");
  }

  /** Whatever happened on the way, crashes included, the end is the same. */
  checkEnd() {
    const cluster = this.#cluster;
    const { spec, status } = cluster.rollout;
    const ending = status.abort ? status.stableRS : status.currentPodHash;
    const winner = cluster.replicaSet(ending);
    const expect = (holds, what: string) =>
      ensure(holds, "every wait has a way out", () => `${what} in ${JSON.stringify(status)}`);
    if (cluster.isBroken(winner) && winner.spec.replicas > 0)
      return expect(status.phase === "Degraded" && status.message, "no reason");

    expect(status.phase === (status.abort ? "Degraded" : "Healthy"), "the wrong phase");
    expect(status.stableRS === ending && cluster.readyPods(winner) === spec.replicas, "too few pods");
    expect(
      [...this.#dataPlane.shares().keys()].every((hash) => hash === ending),
      "stray traffic",
    );
    const { abortScaleDownDelaySeconds, stableMetadata, activeMetadata } =
      spec.strategy.canary ?? spec.strategy.blueGreen;
    const isKept = (hash) => hash === ending || (hash === status.currentPodHash && abortScaleDownDelaySeconds === 0);
    expect(
      cluster.pods.every((pod) => isKept(hashOf(pod))),
      "stray pods",
    );
    const role = (stableMetadata ?? activeMetadata)?.labels.role;
    expect(
      cluster.pods.every((pod) => hashOf(pod) !== ending || pod.metadata.labels.role === role),
      "stale labels",
    );
    expect(!cluster.server.all(analysisRuns).some(isRunning), "a stray run");
  }
}
