/** Fills a lab by writing to etcd, where the API server would take half an hour over 140,000 objects. */
import { randomUUID } from "node:crypto";
import { callEtcd } from "../lab/etcd.ts";
import type { Scenario } from "../lab/scenario.ts";

const folders = {
  ReplicaSet: "replicasets",
  Service: "services/specs",
  VirtualService: "networking.istio.io/virtualservices",
  Rollout: "argoproj.io/rollouts",
};
const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Stores a copy of the Rollout `original` and its objects, whole and as they are now, under each of `names`. */
export async function storeCopies(ns: Scenario, original: string, names: readonly string[]) {
  const objects = (await Promise.all(Object.keys(folders).map((kind) => ns.list(kind)))).flat();
  for (const { metadata } of objects) delete metadata.resourceVersion;
  const text = JSON.stringify(objects);
  for (const name of names) {
    const renamed = objects.reduce(
      (copy, { metadata }) => copy.replaceAll(metadata.uid, randomUUID()),
      text.replaceAll(original, name),
    );
    const success = JSON.parse(renamed).map((object) => ({
      requestPut: {
        key: base64(`/registry/${folders[object.kind]}/${ns.namespace}/${object.metadata.name}`),
        value: base64(JSON.stringify(object)),
      },
    }));
    await callEtcd(ns.lab, "txn", { success });
  }
}
