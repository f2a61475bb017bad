/** A cluster in memory: the API server, the ReplicaSet controller, a kubelet, and the controller's lagging caches. */
import { applyMergePatch } from "../../src/api/merge-patch.ts";
import { controlledBy, keyOf, timestamp } from "../../src/api/object.ts";
import { replicaSets, rollouts } from "../../src/api/resources.ts";
import { ApiError } from "../../src/kube/api-error.ts";
import { ObjectStore } from "../../src/rollout/offline/object-store.ts";
import { namespace, ref } from "./manifests.ts";

export const hashOf = (object) => object.metadata.labels["rollouts-pod-template-hash"];
const imageOf = (replicaSet) => replicaSet.spec.template.spec.containers[0].image;

export class Cluster {
  nowMs = Date.UTC(2030, 0, 1);
  readonly server = new ObjectStore();
  readonly cache = new ObjectStore();
  readonly brokenImages = new Set(["never-ready"]);
  pods = [];
  #unseen = [];
  /** Pods that died, with the version of their ReplicaSet that first said so. */
  #losses = [];
  #podCount = 0;

  get rollout() {
    return this.server.get(rollouts, ref);
  }

  /** A write by anyone. The cache learns of it at the next delivery. */
  write(write) {
    const target = write.target ?? write.object.metadata;
    const before = this.server.get(write.resource, target);
    const object = this.server.write(write, this.nowMs);
    if (object !== before) this.#unseen.push({ resource: write.resource, target, object });
    return object;
  }

  patch(resource, target, patch) {
    return this.write({ verb: "patch", resource, target, patch });
  }

  /** Brings one cached object up to date, as the reply to the controller's own request does. */
  refresh(resource, target) {
    this.#unseen = this.#unseen.filter(
      (each) => each.resource.plural !== resource.plural || keyOf(each.target) !== keyOf(target),
    );
    this.cache.put(resource, target, this.server.get(resource, target));
  }

  /** Says whether there was any news. */
  deliver(lagging?: string) {
    const news = this.#unseen.filter(({ resource }) => resource.plural !== lagging);
    this.#unseen = this.#unseen.filter(({ resource }) => resource.plural === lagging);
    for (const { resource, target, object } of news) this.cache.put(resource, target, object);
    return news.length > 0;
  }

  replicaSet(hash: string) {
    return this.server.all(replicaSets).find((each) => hashOf(each) === hash);
  }

  readyPods(replicaSet) {
    const ready = this.pods.filter((pod) => pod.owner === replicaSet.metadata.uid && pod.isReady);
    return Math.min(ready.length, replicaSet.spec.replicas);
  }

  /** What the controller may take to be available: it cannot know of a death that its cache has not been told of. */
  believedPods(replicaSet) {
    const cached = Number(this.cache.get(replicaSets, replicaSet.metadata)?.metadata.resourceVersion);
    const unknown = this.#losses.filter(
      ({ owner, version }) => owner === replicaSet.metadata.uid && !(version <= cached),
    );
    return Math.min(this.readyPods(replicaSet) + unknown.length, replicaSet.spec.replicas);
  }

  lose(pod) {
    if (pod.isReady) this.#losses.push({ owner: pod.owner });
    this.pods = this.pods.filter((each) => each !== pod);
  }

  crashLoop(replicaSet) {
    this.brokenImages.add(imageOf(replicaSet));
    for (const pod of this.pods.filter(({ owner }) => owner === replicaSet.metadata.uid)) this.lose(pod);
  }

  isBroken(replicaSet) {
    return this.brokenImages.has(imageOf(replicaSet));
  }

  startPods(count: number) {
    const starting = this.pods.filter((pod) => !pod.isReady && !this.brokenImages.has(pod.image));
    for (const pod of starting.slice(0, count)) pod.isReady = true;
  }

  /** Like the real one, it reports the pods that it found, before those that it then creates or deletes. */
  runReplicaSetController() {
    for (const replicaSet of this.server.all(replicaSets)) {
      const { metadata, spec } = replicaSet;
      const own = this.pods.filter(({ owner }) => owner === metadata.uid);
      const ready = own.filter((pod) => pod.isReady).length;
      const status = {
        replicas: own.length,
        readyReplicas: ready,
        availableReplicas: ready,
        observedGeneration: metadata.generation,
      };
      const isNews = Object.entries(status).some(([field, value]) => replicaSet.status?.[field] !== value);
      const reported = isNews ? this.patch(replicaSets, metadata, { status }) : replicaSet;
      for (const loss of this.#losses)
        if (loss.owner === metadata.uid) loss.version ??= Number(reported.metadata.resourceVersion);

      const surplus = own.toSorted((a, b) => b.isReady - a.isReady).slice(spec.replicas);
      if (surplus.length > 0) this.pods = this.pods.filter((pod) => !surplus.includes(pod));
      for (let count = own.length; count < spec.replicas; count++) this.pods.push(this.#newPod(replicaSet));
    }
  }

  #newPod(replicaSet) {
    const metadata = {
      ...replicaSet.spec.template.metadata,
      namespace,
      name: `pod-${++this.#podCount}`,
      creationTimestamp: timestamp(this.nowMs),
      ownerReferences: [controlledBy(replicaSets, replicaSet)],
    };
    return { metadata, owner: replicaSet.metadata.uid, image: imageOf(replicaSet), isReady: false };
  }

  listPods() {
    return this.pods.map(({ metadata, isReady }) => ({
      metadata,
      status: { conditions: [{ type: "Ready", status: isReady ? "True" : "False" }] },
    }));
  }

  writePod({ verb, target, patch }) {
    const pod = this.pods.find(({ metadata }) => metadata.name === target.name);
    if (verb === "evict") return pod && this.lose(pod);
    if (!pod) throw new ApiError({ code: 404 });
    pod.metadata = applyMergePatch(pod.metadata, patch.metadata);
  }
}
