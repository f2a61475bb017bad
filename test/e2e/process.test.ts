import { expect } from "vitest";
import { fromRoot } from "../lab/checkout.ts";
import type { Controller } from "../lab/controller.ts";
import { it } from "../lab/e2e.ts";
import { istioCanary, istioWeights, rollout } from "../lab/manifests.ts";
import type { Scenario } from "../lab/scenario.ts";

const lock = "argo-rollouts-controller-lock";
const leaseTimes = (duration: string, deadline: string, retry: string) => [
  `--leader-election-lease-duration=${duration}`,
  `--leader-election-renew-deadline=${deadline}`,
  `--leader-election-retry-period=${retry}`,
];
const scrape = async ({ metricsUrl }: Controller) => (await fetch(metricsUrl)).text();
const untilTrafficIsBack = (ns: Scenario) => ns.until("VirtualService", "web", (route) => istioWeights(route)[1] === 0);

/** A leader with a canary paused at 50%, and a standby. */
async function pausedPair(ns: Scenario, args: string[]) {
  const leader = await ns.startController({ args });
  await ns.deploy(istioCanary({ steps: [{ setWeight: 50 }, { pause: {} }] }));
  await ns.setImage("web:v2");
  await ns.untilPhase("Paused");
  const standby = await ns.startController({ args });
  await ns.eventually(() => standby.log().includes("Another process leads"));
  return { leader, standby };
}

it.concurrent("hands over on SIGTERM, to a standby that has nothing to list", async ({ lab, ns }) => {
  // These times are beyond the test's patience, so only a release that the standby watches for can pass.
  const { leader, standby } = await pausedPair(ns, leaseTimes("1h", "30m", "10m"));
  expect(await scrape(leader)).toContain('rollout_info{name="web"');
  expect(await scrape(standby)).not.toContain("rollout_info{");
  expect((await fetch(standby.healthzUrl.replace("healthz", "readyz"))).status).toBe(200);

  const stoppedAtMs = Date.now();
  expect(await leader.stop()).toBe(0);
  await ns.abort();
  await untilTrafficIsBack(ns);
  expect((await ns.get("Lease", lock)).spec.leaseTransitions).toBe(1);
  const lists = lab.audit.requests({ user: standby.user, verb: "list" });
  expect(lists.filter(({ atMs, resource }) => atMs > stoppedAtMs && resource !== "leases")).toEqual([]);
});

it.concurrent("replaces a frozen leader, which on waking writes nothing and exits", async ({ lab, ns }) => {
  const { leader, standby } = await pausedPair(ns, leaseTimes("6s", "5s", "500ms"));
  leader.signal("SIGSTOP");
  await ns.abort();
  await untilTrafficIsBack(ns);
  await ns.untilPhase("Degraded");
  // With the successor gone as well, any write can only be the old leader's, whose watches hold the abort.
  // They are one user, and a successor that was killed could leave a request to arrive later.
  await standby.stop();
  const earlier = lab.audit.requests({ user: leader.user }).length;
  const wokenAtMs = Date.now();
  leader.signal("SIGCONT");
  expect(await leader.exited).toBe(1);
  expect(leader.log()).toContain("another process took the Lease");
  const later = lab.audit.requests({ user: leader.user }).slice(earlier);
  const writes = later.filter(({ verb, atMs }) => atMs >= wokenAtMs && !["get", "list", "watch"].includes(verb));
  expect(writes.filter(({ resource, code }) => resource !== "leases" || code !== 409)).toEqual([]);
});

it.concurrent("serves Argo Rollouts' series for a Rollout until it is deleted", async ({ ns }) => {
  const controller = await ns.startController({ values: { controller: { logging: { format: "json" } } } });
  await ns.deploy(rollout({ canary: {} }, { replicas: 2 }));
  const own = `name="web",namespace="${ns.namespace}"`;
  const expected = [
    `rollout_info{${own},strategy="canary",traffic_router="",phase="Completed"} 1`,
    `rollout_info_replicas_available{${own}} 2`,
    `rollout_events_total{${own},type="Normal",reason="RolloutCompleted"} 1`,
    expect.stringContaining(`rollout_reconcile_bucket{${own},le="+Inf"} `),
    'sluice_leader{program="sluice-controller"} 1',
  ];
  await ns.eventually(async () => {
    expect((await scrape(controller)).split("\n")).toEqual(expect.arrayContaining(expected));
    return true;
  });
  const log = controller.log().trim().split("\n");
  expect(log.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ name: "web", reason: "RolloutCompleted" }),
  );

  await ns.delete("Rollout");
  await ns.eventually(async () => !(await scrape(controller)).includes(own));
});

it.concurrent("starts again once under the same id to tune V8, but not under a CPU profiler", async ({ lab }) => {
  const idsWith = async (...flags) => {
    const printId = "--import=data:text/javascript,console.log(String(process.pid))";
    const program = [printId, ...flags, fromRoot("dist/sluice-controller.js"), "--version"];
    return (await lab.run([process.execPath, ...program])).stdout.match(/^\d+$/gm);
  };
  const ids = await idsWith();
  expect(ids).toEqual([ids[0], ids[0]]);
  expect(await idsWith("--cpu-prof", `--cpu-prof-dir=${lab.address.folder}`)).toHaveLength(1);
});

it.concurrent.for([
  ["--qsp=5", "unknown flag: --qsp"],
  ["--leader-election-renew-deadline=20s", "renew deadline < lease duration"],
  ["--kubeconfig=missing", "cannot load the kubeconfig missing"],
])("refuses %s before it starts", async ([flag, message], { lab }) => {
  const result = await lab.run([process.execPath, fromRoot("dist/sluice-controller.js"), flag], { mayFail: true });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
