import { expect, it } from "vitest";
import { Store } from "../../../src/kube/cache.ts";
import { silentLog } from "../../../src/kube/log.ts";
import { trimReplicaSet } from "../../../src/rollout/replica-set.ts";

function replicaSet(image: string, metadata: object) {
  return {
    metadata: { name: "web", uid: "1", generation: 1, ...metadata },
    spec: { template: { metadata: { labels: { role: "canary" } }, spec: { containers: [{ name: "app", image }] } } },
  };
}

const ephemeral = { "rollout.argoproj.io/ephemeral-metadata": '{"labels":{"role":"canary"}}' };

it.each([
  ["only its status changes", "web:v1", {}, true],
  ["its template is edited", "web:v2", { generation: 2 }, false],
  ["it is deleted and created anew", "web:v2", { uid: "2" }, false],
  ["a label of its template is marked as ephemeral", "web:v1", { annotations: ephemeral }, false],
])("keeps a cached ReplicaSet's fingerprint true when %s", (_change, image, metadata, isSame) => {
  const store = new Store(trimReplicaSet, silentLog);
  const before = replicaSet("web:v1", { resourceVersion: "1" });
  const after = replicaSet(image, { resourceVersion: "2", ...metadata });
  store.observe("ADDED", before);
  store.observe("MODIFIED", after);
  const { fingerprint } = store.getByKey("web");
  expect(fingerprint).toBe(trimReplicaSet(after).fingerprint);
  expect(fingerprint === trimReplicaSet(before).fingerprint).toBe(isSame);
});
