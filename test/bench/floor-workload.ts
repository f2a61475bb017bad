/**
 * What the main workload costs with no controller: the writes that Sluice makes for one Rollout are recorded, and then
 * sent for all, with no events, nothing decided and nothing waited for.
 */
import { diff } from "../../src/api/merge-patch.ts";
import { keyOf } from "../../src/api/object.ts";
import { replicaSets } from "../../src/api/resources.ts";
import { patchBody } from "../../src/kube/cluster.ts";
import { withoutFieldTracking } from "../../src/rollout/replica-set.ts";
import { istioCanary, istioWeights, virtualService } from "../lab/manifests.ts";
import type { Scenario } from "../lab/scenario.ts";
import { onFreshLab, sluice } from "./contender.ts";
import { follow, named } from "./follow.ts";
import { steps } from "./main-workload.ts";
import { inTurn, timeMs, untilIdle } from "./measure.ts";

const contender = sluice("--propagation-delay=0s");
const labOptions = { routers: ["networking.istio.io"], pods: false };
const sample = "sample";
const query = { fieldValidation: "Ignore" };
const manifestsOf = (name: string) => istioCanary({ steps }, { name, replicas: 10 });
const written = ({ metadata: { labels, annotations }, spec }) => ({ metadata: { labels, annotations }, spec });
const untracked = (patch) => withoutFieldTracking({ verb: "patch", resource: replicaSets, patch }).patch;

const statusWrite = (status: object) => ({ kind: "Rollout", name: sample, patch: { status }, subresource: "status" });

/** The write that made `after`, if it was the controller's and not one of status. */
function writeBetween(before, after) {
  const { apiVersion, kind, metadata } = after;
  const { name, ownerReferences } = metadata;
  if (!before) {
    const { spec, metadata: marks } = written(after);
    return kind === "ReplicaSet"
      ? { object: { apiVersion, kind, metadata: { ...marks, name, ownerReferences }, spec } }
      : [];
  }
  if (kind === "Rollout" && before.metadata.generation !== metadata.generation) return [];
  const patch = diff(written(before), written(after));
  return patch ? { kind, name, patch: kind === "ReplicaSet" ? untracked(patch) : patch } : [];
}

async function recordSample(ns: Scenario) {
  const histories = await Promise.all(
    ["Rollout", "ReplicaSet", "Service", "VirtualService"].map((kind) => ns.record(kind)),
  );
  const latest = new Map();
  const takeWrites = () =>
    histories
      .flatMap(({ changes }) => changes.splice(0))
      .sort((a, b) => a.version - b.version)
      .flatMap(({ object }) => {
        const before = latest.get(object.metadata.uid);
        latest.set(object.metadata.uid, object);
        return writeBetween(before, object);
      });
  const settle = async () => {
    await ns.untilPhase("Healthy", { name: sample });
    await untilIdle(process.pid);
    return (await ns.get("Rollout", sample)).status;
  };
  for (const object of manifestsOf(sample)) await ns.create(object);
  const deployed = await settle();
  const deploy = [...takeWrites(), statusWrite(deployed)];
  await ns.setImage("web:v2", sample);
  const released = await settle();
  // How often status is written depends on timing. One release among many must say that it has begun and has ended.
  const begun = { ...released, phase: "Progressing", stableRS: deployed.stableRS };
  return { deploy, release: [statusWrite(begun), ...takeWrites(), statusWrite(released)] };
}

async function replay({ lab: { cluster }, namespace }: Scenario, writes: object[], { metadata: owner }) {
  for (const write of JSON.parse(JSON.stringify(writes).replaceAll(sample, owner.name))) {
    const { object, kind, name, patch, subresource } = write;
    if (object) object.metadata.ownerReferences[0].uid = owner.uid;
    await (object
      ? cluster.create(object, namespace)
      : cluster.patch(kind, { namespace, name }, patchBody(patch), { subresource, query }));
  }
}

/** A promotion at its barest: each write is sent as soon as a watch shows what it must wait for. */
async function timePromotions(ns: Scenario, names: string[], { untilRollout, untilRoute }) {
  const { cluster } = ns.lab;
  const untilReplicaSet = await follow(ns.lab, "ReplicaSet");
  const pause = { pauseConditions: [{ reason: "CanaryPauseStep", startTime: "2027-01-01T00:00:00Z" }] };
  for (const name of names) await ns.patchStatus("Rollout", name, pause);
  await untilIdle(ns.lab.daemons.apiServers[0].pid);
  return inTurn(names, async (name) => {
    const ref = { namespace: ns.namespace, name };
    const { status } = await untilRollout(keyOf(ref), (each) => each.status.pauseConditions);
    const canary = { ...ref, name: `${name}-${status.currentPodHash}` };
    const { http } = virtualService(name).spec;
    http[0].route.forEach((destination, index) => (destination.weight = [60, 40][index]));
    return timeMs(async () => {
      void ns.promote(name);
      await untilRollout(keyOf(ref), (each) => !each.status.pauseConditions);
      void cluster.patch("ReplicaSet", canary, untracked({ spec: { replicas: 4 } }), { query });
      await untilReplicaSet(keyOf(canary), (each) => each.status.availableReplicas === 4);
      void cluster.patch("VirtualService", ref, patchBody({ spec: { http } }), { query });
      await untilRoute(keyOf(ref), (route) => istioWeights(route)[1] === 40);
    });
  });
}

function replayAll({ deploy, release }, count: number) {
  return onFreshLab(contender, labOptions, async ({ ns, controller }) => {
    await controller.stop();
    const [untilRollout, untilRoute] = [await follow(ns.lab, "Rollout"), await follow(ns.lab, "VirtualService")];
    const names = named("web", count);
    const apps = names.map(manifestsOf);
    await Promise.all(apps.flatMap((objects) => objects.slice(0, -1)).map((object) => ns.create(object)));
    const firstDeployMs = await timeMs(() =>
      Promise.all(apps.map(async (objects) => replay(ns, deploy, await ns.create(objects.at(-1))))),
    );
    const releasesMs = await timeMs(() =>
      Promise.all(names.map(async (name) => replay(ns, release, await ns.setImage("web:v2", name)))),
    );
    return {
      "All releases done (s)": releasesMs / 1000,
      "First deploy of all (s)": firstDeployMs / 1000,
      "Promote, when quiet (ms)": await timePromotions(ns, names.slice(0, 10), { untilRollout, untilRoute }),
    };
  });
}

/** Records once, and gives a column to run in turn with the controllers, since a machine's speed drifts. */
export async function floorWorkload(count: number) {
  const writes = await onFreshLab(contender, labOptions, ({ ns }) => recordSample(ns));
  return {
    title: `No controller (${writes.deploy.length} writes a deploy, ${writes.release.length} a release)`,
    run: () => replayAll(writes, count),
  };
}
