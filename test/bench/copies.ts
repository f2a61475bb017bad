/** Fills a lab by writing to etcd, which is much quicker than creating 140,000 objects through the API server. */
import { randomUUID } from "node:crypto";
import { callEtcd } from "../lab/etcd.ts";
import type { Scenario } from "../lab/scenario.ts";

const folders = {
  ReplicaSet: "replicasets",
  Service: "services/specs",
  VirtualService: "networking.istio.io/virtualservices",
  Rollout: "argoproj.io/rollouts",
};

async function storedObjects(ns: Scenario) {
  const stored = [];
  for (const [kind, folder] of Object.entries(folders)) {
    for (const { metadata } of await ns.list(kind)) {
      const key = `/registry/${folder}/${ns.namespace}/${metadata.name}`;
      const { kvs } = await callEtcd(ns.lab, "range", { key: btoa(key) });
      stored.push({ uid: metadata.uid, key, bytes: atob(kvs[0].value) });
    }
  }
  return stored;
}

/**
 * Stores a copy of the Rollout `original` and its objects under each of `names`. Some are stored as protobuf, so each
 * name must be as long as `original`.
 */
export async function storeCopies(ns: Scenario, original: string, names: readonly string[]) {
  const stored = await storedObjects(ns);
  const identifiers = new RegExp([original, ...stored.map(({ uid }) => uid)].join("|"), "g");
  for (const name of names) {
    const renames = new Map([[original, name]]);
    const copy = (text: string) => btoa(text.replace(identifiers, (old) => renames.getOrInsert(old, randomUUID())));
    const success = stored.map(({ key, bytes }) => ({ requestPut: { key: copy(key), value: copy(bytes) } }));
    await callEtcd(ns.lab, "txn", { success });
  }
}
