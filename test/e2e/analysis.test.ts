import { readFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { isFinished } from "../../src/api/phase.ts";
import { it } from "../lab/e2e.ts";
import { analysisRun, analysisTemplate, rollout, secret } from "../lab/manifests.ts";

const ended = async (ns, name = "run") =>
  (await ns.until("AnalysisRun", name, ({ status }) => isFinished(status.phase))).status;
async function runOf(ns, metric, spec = {}) {
  await ns.apply(analysisRun("run", { metrics: [{ name: "m", ...metric }], ...spec }));
  return ended(ns);
}
const job = (script, image = "check") => ({
  job: {
    spec: {
      backoffLimit: 0,
      template: {
        spec: { restartPolicy: "Never", containers: [{ name: "check", image, command: ["sh", "-c", script] }] },
      },
    },
  },
});

describe.concurrent("with real Prometheus, a run", () => {
  const successRate = ({ lab, namespace }, fields = {}) => ({
    interval: "300ms",
    count: 2,
    failureLimit: 1,
    successCondition: "result[0] >= 0.99",
    provider: { prometheus: { address: lab.prometheusUrl, query: `success_rate{namespace="${namespace}"}` } },
    ...fields,
  });

  it.for([
    [0.995, "Successful", undefined],
    [0.9, "Failed", 'Metric "m" assessed Failed due to failed (2) > failureLimit (1)'],
  ])("of the rate %s is %s", async ([value, phase, message], { ns, lab }) => {
    await lab.feed({ name: "success_rate", labels: { namespace: ns.namespace }, value });
    const status = await runOf(ns, successRate(ns));
    expect([status.phase, status.message]).toEqual([phase, message]);
    expect(status.metricResults[0].measurements).toMatchObject([{ value: `[${value}]` }, { value: `[${value}]` }]);
    await ns.eventually(async () => (await ns.events("run")).length === 2);
    expect((await ns.events("run")).map(({ reason }) => reason)).toEqual([`Metric${phase}`, `AnalysisRun${phase}`]);
  });

  it.for([
    ["an empty vector", undefined, "the result is empty"],
    ["NaN", "NaN", "the result is NaN"],
  ])("says that %s is no data, and shows the query", async ([, value, cause], { ns, lab }) => {
    if (value) await lab.feed({ name: "success_rate", labels: { namespace: ns.namespace }, value });
    const fields = { successCondition: "", failureCondition: "result[0] < 0.99", consecutiveErrorLimit: 0 };
    const { phase, message } = await runOf(ns, successRate(ns, fields));
    expect(phase).toBe("Error");
    expect(message).toContain(`no data: ${cause}`);
    expect(message).toContain(`(query: success_rate{namespace="${ns.namespace}"})`);
  });

  it("evaluates a range query", async ({ ns, lab }) => {
    const rangeQuery = { start: 'now() - duration("2m")', end: "now()", step: "1m" };
    const provider = { prometheus: { address: lab.prometheusUrl, query: "vector(1)", rangeQuery } };
    expect((await runOf(ns, { provider, successCondition: "len(result) == 3 && sum(result) == 3" })).phase).toBe(
      "Successful",
    );
  });

  it("of the Google Cloud Monitoring example fails a canary by its error rate", async ({ ns, lab }) => {
    const labels = { monitored_resource: "k8s_container", destination_service_name: ns.namespace };
    const name = "istio_io:service_server_request_count";
    await lab.feed(
      ...[
        ["200", 90],
        ["503", 10],
      ].map(([response_code, perSecond]) => ({ name, labels: { ...labels, response_code }, perSecond })),
    );
    await ns.eventually(
      async () => (await lab.query(`rate(${name}{destination_service_name="${ns.namespace}"}[5m])`)).length === 2,
    );
    const [{ spec }] = await ns.apply(readFileSync("examples/analysis/google-cloud-monitoring.yaml", "utf8"));
    const args = [
      { name: "canary-service", value: ns.namespace },
      { name: "address", value: lab.prometheusUrl },
    ];
    const { phase, metricResults } = await runOf(
      ns,
      { ...spec.metrics[0], initialDelay: "0s", interval: "100ms" },
      { args },
    );
    expect(phase).toBe("Failed");
    expect(JSON.parse(metricResults[0].measurements[0].value)[0]).toBeCloseTo(0.1, 1);
  });
});

describe.concurrent("a run", () => {
  it("waits out Datadog's rate limit without holding it against the release", async ({ ns }) => {
    const replies = [{ status: 429, headers: { "x-ratelimit-reset": "1" } }];
    const datadog = await ns.mock(
      () => replies.pop() ?? { json: { status: "ok", series: [{ pointlist: [[0, 0.001]] }] } },
    );
    await ns.apply(secret("keys", { "api-key": "api-secret", "app-key": "app-secret", address: datadog.url }));
    const provider = { datadog: { query: "errors", secretRef: { name: "keys", namespaced: true } } };
    const { phase, metricResults } = await runOf(ns, {
      provider,
      successCondition: "result < 0.01",
      consecutiveErrorLimit: 0,
    });
    expect(phase).toBe("Successful");
    expect(metricResults[0].measurements).toHaveLength(1);
    expect(datadog.requests).toHaveLength(2);
  });

  it("keeps a Secret's value out of status, events and logs", async ({ ns }) => {
    const controller = await ns.startController();
    const server = await ns.mock(({ headers }) => ({ status: 403, body: `${headers.authorization} is revoked` }));
    await ns.apply(secret("api", { token: "hunter2hunter2" }));
    const args = [{ name: "token", valueFrom: { secretKeyRef: { name: "api", key: "token" } } }];
    const provider = { web: { url: server.url, headers: [{ key: "Authorization", value: "{{args.token}}" }] } };
    const status = await runOf(ns, { provider, consecutiveErrorLimit: 0 }, { args });
    await ns.eventually(async () => (await ns.events("run")).length === 2 && controller.log().includes("is revoked"));
    expect(server.requests[0].headers.authorization).toBe("hunter2hunter2");
    expect(status.message).toContain("***** is revoked");
    expect(JSON.stringify([status, await ns.events("run"), controller.log()])).not.toContain("hunter2");
  });

  it("is not delayed by other runs' slow providers, even with one worker", async ({ ns }) => {
    await ns.startController({ args: ["--analysis-threads=1"] });
    const server = await ns.mock(({ path }) => (path === "/slow" ? new Promise(() => {}) : { json: 1 }));
    const slow = { metrics: [{ name: "m", provider: { web: { url: `${server.url}/slow`, timeoutSeconds: 600 } } }] };
    await ns.apply(["a", "b", "c"].map((name) => analysisRun(name, slow)));
    await ns.eventually(() => server.requests.length === 3);
    expect((await runOf(ns, { provider: { web: { url: server.url } } })).phase).toBe("Successful");
    await ns.until("AnalysisRun", "a", ({ status }) => status.phase === "Running");
  });

  it("goes on after the controller is killed, with the same Job and no measurement repeated", async ({ ns }) => {
    const args = ["--leader-elect=false"];
    const first = await ns.startController({ args });
    const hold = await ns.hold();
    const server = await ns.mock(() => ({ json: 1 }));
    const metrics = [
      { name: "job", provider: job("true") },
      { name: "web", provider: { web: { url: server.url } } },
    ];
    await ns.apply(analysisRun("run", { metrics }));
    await ns.until("AnalysisRun", "run", ({ status }) => status.metricResults.length === 2);
    await first.kill();
    await hold.release();
    await ns.startController({ args });
    expect((await ended(ns)).phase).toBe("Successful");
    expect([(await ns.list("Job")).length, server.requests.length]).toEqual([1, 1]);
  });

  it("is deleted when its TTL has passed", async ({ ns }) => {
    const server = await ns.mock(() => ({ json: 1 }));
    await runOf(ns, { provider: { web: { url: server.url } } }, { ttlStrategy: { secondsAfterSuccess: 1 } });
    await ns.eventually(async () => !(await ns.find("AnalysisRun", "run")));
  });
});

describe.concurrent("a Job", () => {
  it.for([
    ["succeeds", job("exit 0"), "Successful", /^undefined$/],
    ["fails", job("exit 1"), "Failed", /backoff limit/],
    [
      "cannot pull its image",
      job("exit 0", "does-not-exist"),
      "Inconclusive",
      /cannot start: (ErrImagePull|ImagePullBackOff)/,
    ],
    [
      "completes without a pod",
      { job: { spec: { ...job("").job.spec, completions: 0 } } },
      "Inconclusive",
      /without running/,
    ],
    ["is invalid", { job: { spec: {} } }, "Error", /containers: Required value/],
  ])("that %s gives its verdict", async ([, provider, phase, message], { ns }) => {
    const status = await runOf(ns, { provider, consecutiveErrorLimit: 0 });
    expect(status.phase).toBe(phase);
    expect(String(status.message)).toMatch(message);
  });

  it("is deleted, and is no pass, when its run is terminated", async ({ ns }) => {
    const [run] = await ns.apply(analysisRun("run", { metrics: [{ name: "m", provider: job("sleep 600") }] }));
    await ns.until("Job", `${run.metadata.uid}.m.1`, ({ metadata }) => metadata.ownerReferences[0].name === "run");
    await ns.patch("AnalysisRun", "run", { spec: { terminate: true } });
    expect(await ended(ns)).toMatchObject({ phase: "Inconclusive", message: "Run Terminated" });
    await ns.eventually(async () => (await ns.list("Job")).length === 0);
  });

  it("is not shared by two metrics whose long names begin alike", async ({ ns }) => {
    const metrics = ["first", "second"].map((end) => ({ name: `${"long-".repeat(6)}${end}`, provider: job("true") }));
    await ns.apply(analysisRun("run", { metrics }));
    expect((await ended(ns)).phase).toBe("Successful");
    expect(await ns.list("Job")).toHaveLength(2);
  });

  it("is kept as long as its measurement", async ({ ns }) => {
    const measurementRetention = [{ metricName: "m", limit: 1 }];
    await runOf(ns, { provider: job("true"), count: 2, interval: "100ms" }, { measurementRetention });
    await ns.eventually(
      async () => (await ns.list("Job")).map(({ metadata }) => metadata.name.slice(-4)).join() === ".m.2",
    );
  });

  it("runs where the operator says, without an owner", async ({ ns, lab }) => {
    const env = {
      ARGO_ROLLOUTS_ANALYSIS_JOB_NAMESPACE: "default",
      ARGO_ROLLOUTS_ANALYSIS_JOB_KUBECONFIG: lab.address.kubeconfig,
    };
    await ns.startController({ env });
    const { phase, metricResults } = await runOf(ns, { provider: job("true") });
    const { "job-name": name, "job-namespace": namespace } = metricResults[0].measurements[0].metadata;
    expect([phase, namespace]).toEqual(["Successful", "default"]);
    expect((await lab.cluster.get("Job", { namespace, name })).metadata).not.toHaveProperty("ownerReferences");
  });
});

describe.concurrent("a release", () => {
  const templates = [{ templateName: "check" }];

  it("holds when its check never ran", async ({ ns }) => {
    const check = analysisTemplate("check", { metrics: [{ name: "m", provider: job("true", "does-not-exist") }] });
    await ns.deploy(check, rollout({ canary: { steps: [{ analysis: { templates } }] } }));
    await ns.setImage("web:v2");
    const { status } = await ns.untilPhase("Paused");
    expect(status.pauseConditions).toMatchObject([{ reason: "InconclusiveAnalysisRun" }]);
  });

  it("is aborted by failing analysis while it waits for approval", async ({ ns }) => {
    let healthy = true;
    const server = await ns.mock(() => ({ json: healthy }));
    const metrics = [
      { name: "m", interval: "200ms", successCondition: "result", provider: { web: { url: server.url } } },
    ];
    const canary = { analysis: { templates }, steps: [{ setWeight: 50 }, { pause: {} }] };
    await ns.deploy(analysisTemplate("check", { metrics }), rollout({ canary }));
    await ns.setImage("web:v2");
    await ns.untilPhase("Paused");
    healthy = false;
    expect((await ns.untilPhase("Degraded")).status.message).toContain('Metric "m" assessed Failed');
  });
});

it.concurrent("merges successes while its writes must queue, and neither loses nor repeats a measurement", async ({
  ns,
}) => {
  const controller = await ns.startController({ args: ["--qps=10", "--burst=20"] });
  const asked = new Map();
  const { url } = await ns.mock(({ query: { name } }) => {
    asked.set(name, (asked.get(name) ?? 0) + 1);
    return { json: { ok: name !== "run-0" || asked.get(name) < 15 } };
  });
  const names = Array.from({ length: 8 }, (_, index) => `run-${index}`);
  const metric = { name: "m", interval: "100ms", count: 20, successCondition: "result.ok" };
  await ns.apply(
    names.map((name) =>
      analysisRun(name, { metrics: [{ ...metric, provider: { web: { url: `${url}?name=${name}` } } }] }),
    ),
  );

  const [bad, ...good] = await Promise.all(names.map(async (name) => (await ended(ns, name)).metricResults[0]));
  expect(bad).toMatchObject({ phase: "Failed", successful: 14, failed: 1 });
  expect(good).toMatchObject(good.map(() => ({ phase: "Successful", successful: 20 })));
  expect(names.map((name) => asked.get(name))).toEqual([15, ...good.map(() => 20)]);
  const writes = ns.requests({ user: controller.user, verb: "patch", resource: "analysisruns" });
  expect(writes.length).toBeLessThan(15 + 7 * 20);
});
