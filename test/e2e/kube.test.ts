import { expect } from "vitest";
import { configMaps, namespaced, rollouts } from "../../src/api/resources.ts";
import { KubeClient } from "../../src/kube/client.ts";
import { Cluster } from "../../src/kube/cluster.ts";
import { EventRecorder } from "../../src/kube/events.ts";
import { findCluster } from "../../src/kube/kubeconfig.ts";
import { silentLog } from "../../src/kube/log.ts";
import { it } from "../lab/e2e.ts";
import { deployment, rollout } from "../lab/manifests.ts";
import type { Scenario } from "../lab/scenario.ts";

async function connect(ns: Scenario) {
  const requests: string[] = [];
  const client = new KubeClient(await findCluster({ kubeconfig: ns.lab.address.kubeconfig }), {
    observe: ({ about }) => requests.push(`${about?.verb} ${about?.resource.plural}`),
  });
  const cluster = new Cluster(client);
  ns.defer(() => cluster.close());
  return { cluster, requests, target: { namespace: ns.namespace, name: "web" } };
}

it.concurrent("shows each write before it resolves, and announces it once", async ({ ns }) => {
  const { cluster, target } = await connect(ns);
  const cache = cluster.cache(configMaps, { namespace: ns.namespace, selector: { matchLabels: { ours: "yes" } } });
  await cache.ready;
  const seen: unknown[] = [];
  cache.onChange((_, after) => seen.push(after?.data?.step));
  const create = (step: string, name = "web") => {
    const object = { metadata: { ...target, name, labels: { ours: "yes" } }, data: { step } };
    return cluster.write({ verb: "create", resource: configMaps, object });
  };
  const patch = (patch: object) => cluster.write({ verb: "patch", resource: configMaps, target, patch });

  await create("1");
  expect(cache.get(target)?.metadata).not.toHaveProperty("managedFields");
  await patch({ data: { step: "2" } });
  expect(cache.get(target)?.data?.step).toBe("2");
  await cluster.write({ verb: "delete", resource: configMaps, target });
  expect(cache.get(target)).toBeUndefined();
  await cluster.write({ verb: "delete", resource: configMaps, target });
  await create("3");
  await patch({ metadata: { labels: null } });
  expect(cache.get(target)).toBeUndefined();

  await ns.create({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "last", labels: { ours: "yes" } },
    data: { step: "end" },
  });
  await ns.eventually(() => seen.includes("end"));
  expect(seen).toEqual(["1", "2", undefined, "3", undefined, "end"]);
});

it.concurrent("keeps the record of who owns each field of what it patches", async ({ ns }) => {
  const { cluster, target } = await connect(ns);
  const unwatched = { "argo-rollouts.argoproj.io/controller-instance-id": "nobody" };
  await ns.apply({ ...rollout({ canary: {} }), metadata: { name: "web", labels: unwatched } });
  const [applied] = (await ns.get("Rollout")).metadata.managedFields;
  await cluster.write({ verb: "patch", resource: rollouts, target, patch: { metadata: { annotations: { a: "b" } } } });
  await cluster.write({
    verb: "patch",
    resource: rollouts,
    target,
    subresource: "status",
    patch: { status: { message: "m" } },
  });
  expect((await ns.get("Rollout")).metadata.managedFields).toEqual(
    expect.arrayContaining([
      applied,
      expect.objectContaining({ manager: "sluice", fieldsV1: { "f:metadata": expect.anything() } }),
      expect.objectContaining({ manager: "sluice", subresource: "status" }),
    ]),
  );
});

it.concurrent("brings the cache up to date before it throws a conflict or a 404", async ({ ns }) => {
  const { cluster, target } = await connect(ns);
  const { metadata } = await ns.create({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "web" } });
  const cache = cluster.cache(configMaps, { namespace: ns.namespace });
  await cache.ready;
  cluster.stopWatching();
  const write = {
    verb: "patch",
    resource: configMaps,
    target,
    patch: {},
    ifVersion: metadata.resourceVersion,
  } as const;

  await ns.patch("ConfigMap", "web", { data: { by: "another" } });
  await expect(cluster.write(write)).rejects.toMatchObject({ status: 409, reason: "Conflict" });
  expect(cache.get(target)?.data).toEqual({ by: "another" });

  await cluster.write({ verb: "delete", resource: configMaps, target, ifUid: "an-earlier-one" });
  expect(cache.get(target)).toBeDefined();

  await ns.delete("ConfigMap");
  await expect(cluster.write(write)).rejects.toMatchObject({ status: 404 });
  expect(cache.get(target)).toBeUndefined();
});

it.concurrent("waits for an optional resource without polling, and then fills its cache", async ({ lab, ns }) => {
  const { cluster, requests, target } = await connect(ns);
  const group = `${ns.namespace}.example.com`;
  const widgets = namespaced(`${group}/v1`, "Widget", "widgets");
  const cache = cluster.cache(widgets, { optional: true });
  await cache.ready;
  await ns.eventually(() => requests.length > 1);
  expect(requests).toEqual(["List widgets", "Watch customresourcedefinitions"]);

  const version = { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } };
  await lab.cluster.create({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: { group, scope: "Namespaced", names: { kind: "Widget", plural: "widgets" }, versions: [version] },
  });
  await ns.eventually(() => lab.cluster.client.create(widgets, { metadata: target }));
  await ns.eventually(() => cache.get(target));
  expect(cache.problem).toBeUndefined();
});

it.concurrent("reports an eviction that a budget refuses, and does not retry it", async ({ ns }) => {
  const { cluster, requests } = await connect(ns);
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "web" } } };
  await ns.apply(deployment({ replicas: 1 }), {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "web" },
    spec,
  });
  await ns.until("PodDisruptionBudget", "web", ({ status }) => status.currentHealthy === 1);
  const [{ metadata }] = await ns.list("Pod");
  await expect(cluster.write({ verb: "evict", target: metadata })).rejects.toMatchObject({ status: 429 });
  expect(requests).toEqual(["Evict pods"]);
});

it.concurrent("writes an object's events in order, counts repeats, and takes the longest name", async ({ ns }) => {
  const { cluster } = await connect(ns);
  const object = await ns.create({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "w".repeat(253) } });
  const events = new EventRecorder(cluster.client, { component: "test", log: silentLog });
  for (const reason of ["C", "A", "B", "B", "A", "D"])
    events.record(configMaps, object, { type: "Normal", reason, message: "m" });
  await events.drain();
  expect((await ns.list("Event")).map(({ reason, count }) => `${reason}${count}`)).toEqual(["C1", "A2", "B2", "D1"]);
});
