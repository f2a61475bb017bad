import type { AnalysisRun, AnalysisRunStatus } from "../api/analysis.ts";
import type { Job } from "../api/core.ts";
import { sameJson } from "../api/json.ts";
import { annotationKeys, labelKeys } from "../api/keys.ts";
import { diff } from "../api/merge-patch.ts";
import { keyOf } from "../api/object.ts";
import { isFinished } from "../api/phase.ts";
import { analysisRuns, jobs } from "../api/resources.ts";
import type { ControllerContext } from "../controller/context.ts";
import type { Lookup } from "../kube/cache.ts";
import type { Outcome, Queue } from "../kube/queue.ts";
import { type JobSite, openJobSite } from "./job-site.ts";
import { measure } from "./measure.ts";
import { expiresAtMs, surplusJobs } from "./plan/cleanup.ts";
import type { MetricRules } from "./plan/metrics.ts";
import { isRoutine } from "./plan/routine.ts";
import { type Activity, noticesFor, planRun } from "./plan/run.ts";
import type { Environment } from "./provider.ts";
import { secretReader } from "./secrets.ts";

/** What is held in memory for a run until it ends. */
interface Session {
  readonly activity: Map<string, Activity>;
  readonly nudged: Set<string>;
  readonly startedAtMs: number | undefined;
  readonly stop: AbortController;
  /** A status that runs ahead of the stored one, for as long as that is `basis`. */
  unwritten?: { readonly basis: AnalysisRun["status"]; readonly status: AnalysisRunStatus; readonly sinceMs: number };
}

const UNWRITTEN_RETRY_MS = 5000;
const LONGEST_UNWRITTEN_MS = 60_000;

export async function startAnalysis(
  context: ControllerContext,
  { providers }: { providers: Environment["plugins"] },
): Promise<void> {
  new AnalysisController(context, await openJobSite(context), providers).watch();
}

/** Measurements run outside the queue's workers, which only plan and write, so a slow provider delays no other run. */
class AnalysisController {
  readonly #context: ControllerContext;
  readonly #site: JobSite;
  readonly #environment: Environment;
  readonly #queue: Queue;
  /** By the run's uid, as are the Jobs. */
  readonly #sessions = new Map<string | undefined, Session>();
  readonly #jobsOf: Lookup<Job>;

  constructor(context: ControllerContext, site: JobSite, plugins: Environment["plugins"]) {
    const { settings, caches, cluster } = context;
    this.#context = context;
    this.#site = site;
    this.#jobsOf = site.cache.index(({ metadata }) => [metadata.labels?.[labelKeys.analysisRunUid] ?? ""]);
    this.#environment = {
      ownNamespace: settings.ownNamespace,
      variables: process.env,
      readSecret: secretReader(cluster.client),
      jobs: site,
      plugins,
    };
    this.#queue = context.queue({
      name: "AnalysisRuns",
      objects: caches.analysisRuns,
      concurrency: settings.concurrency.analysisRuns,
      reconcile: (key) => this.#reconcile(key),
    });
  }

  watch(): void {
    const runs = this.#context.caches.analysisRuns;
    for (const run of runs.all()) this.#queue.add(keyOf(run.metadata));
    runs.onChange((before, after) => {
      if (before?.metadata.uid !== after?.metadata.uid || isFinished(after?.status?.phase)) {
        this.#sessions.get(before?.metadata.uid)?.stop.abort();
        this.#sessions.delete(before?.metadata.uid);
      }
      if (after) this.#queue.add(keyOf(after.metadata));
    });
    this.#site.cache.onChange((before, after) => {
      const { labels = {}, annotations = {}, namespace } = (after ?? before)?.metadata ?? {};
      this.#sessions.get(labels[labelKeys.analysisRunUid])?.nudged.add(annotations[annotationKeys.metricName] ?? "");
      const name = annotations[annotationKeys.analysisRunName] ?? "";
      this.#queue.add(keyOf({ name, namespace: annotations[annotationKeys.analysisRunNamespace] ?? namespace }));
    });
    this.#context.signal.addEventListener("abort", () => this.#sessions.forEach(({ stop }) => stop.abort()));
  }

  async #reconcile(key: string): Promise<Outcome | undefined> {
    const run = this.#context.caches.analysisRuns.getByKey(key);
    if (!run || run.metadata.deletionTimestamp) return undefined;
    const wakeAtMs = isFinished(run.status?.phase) ? await this.#expire(run) : await this.#advance(run);
    for (const { metadata } of surplusJobs(run, this.#jobsOf(run.metadata.uid ?? ""))) {
      await this.#site.cluster.write({ verb: "delete", resource: jobs, target: metadata, ifUid: metadata.uid });
    }
    return { wakeAtMs };
  }

  /** While the API server is busy, successes gather in memory, so that measuring keeps to its schedule. */
  async #advance(stored: AnalysisRun): Promise<number | undefined> {
    const nowMs = Date.now();
    const session = this.#sessions.getOrInsertComputed(stored.metadata.uid, () => ({
      activity: new Map(),
      nudged: new Set(),
      startedAtMs: stored.status?.startedAt ? undefined : nowMs,
      stop: new AbortController(),
    }));
    if (!sameJson(session.unwritten?.basis, stored.status)) session.unwritten = undefined;
    const run = { ...stored, status: session.unwritten?.status ?? stored.status };
    const plan = planRun({ run, ...session }, nowMs);
    for (const rules of plan.due) void this.#measure(run, rules, session);

    const status = plan.status ?? session.unwritten?.status;
    if (!status) return plan.wakeAtMs;
    const { sinceMs = nowMs } = session.unwritten ?? {};
    const mayWait = this.#context.cluster.client.busy && nowMs < sinceMs + LONGEST_UNWRITTEN_MS;
    if (!mayWait || !isRoutine(stored.status, status)) {
      await this.#write(stored, status);
      return plan.wakeAtMs;
    }
    session.unwritten = { basis: stored.status, status, sinceMs };
    return plan.status ? this.#advance(stored) : Math.min(plan.wakeAtMs ?? Infinity, nowMs + UNWRITTEN_RETRY_MS);
  }

  async #measure(run: AnalysisRun, rules: MetricRules, { activity, nudged, stop: { signal } }: Session): Promise<void> {
    nudged.delete(rules.name);
    activity.set(rules.name, { kind: "measuring", startedAtMs: Date.now() });
    const report = await measure({ run, rules, clock: Date.now, signal }, this.#environment);
    if (signal.aborted) return;
    activity.set(rules.name, { kind: "reported", report });
    const { outcome } = report;
    const key = keyOf(run.metadata);
    const phase = outcome.kind === "finished" ? outcome.phase : undefined;
    if (phase === "Error")
      this.#context.log.warn({ key, metric: rules.name, error: outcome.message }, "Cannot measure");
    this.#queue.add(key, phase === "Failed" ? "urgent" : "change");
  }

  /** AnalysisRuns have no status subresource. */
  async #write(run: AnalysisRun, status: AnalysisRunStatus): Promise<void> {
    const { cluster, events } = this.#context;
    const patch = { status: diff(run.status, status) };
    await cluster.write(
      { verb: "patch", resource: analysisRuns, target: run.metadata, patch, ifVersion: run.metadata.resourceVersion },
      { urgent: status.phase === "Failed" || status.phase === "Error" },
    );
    for (const notice of noticesFor(run.status, status)) events.record(analysisRuns, run, notice);
  }

  async #expire(run: AnalysisRun): Promise<number | undefined> {
    const { metadata } = run;
    const atMs = expiresAtMs(run);
    if (atMs === undefined || Date.now() < atMs) return atMs;
    await this.#context.cluster.write({
      verb: "delete",
      resource: analysisRuns,
      target: metadata,
      ifUid: metadata.uid,
    });
    return undefined;
  }
}
