import { annotationKeys, labelKeys } from "../api/keys.ts";
import { controllerOf, keyOf } from "../api/object.ts";
import { services } from "../api/resources.ts";
import type { ControllerContext } from "../controller/context.ts";
import { selectedHash } from "./plan/gate/slots.ts";
import { namedServices } from "./plan/references.ts";
import type { CachedReplicaSet } from "./replica-set.ts";

/**
 * When several pods are deleted at once, Kubernetes' EndpointSlice controller often trips over its own cache and waits
 * a second before it takes out the last of them. That second comes out of their drain. Any change to a Service ends
 * the wait, so one that stays in use is touched as soon as its ReplicaSet has shrunk.
 */
export function hurryEndpoints(context: ControllerContext): void {
  const { caches, cluster } = context;
  const queue = context.queue({
    name: "Services",
    objects: caches.services,
    concurrency: 8,
    async reconcile(key) {
      const target = caches.services.getByKey(key)?.metadata;
      if (!target?.annotations?.[annotationKeys.managedBy]) return {};
      const patch = { metadata: { annotations: { [annotationKeys.podsLeftAt]: new Date().toISOString() } } };
      const ifVersion = target.resourceVersion;
      await cluster.write({ verb: "patch", resource: services, target, patch, ifVersion }, { urgent: true });
      return {};
    },
  });

  caches.replicaSets.onChange((before, after) => {
    if (!before || !after || !hasJustShrunk(before, after)) return;
    const { namespace, labels } = after.metadata;
    const rollout = caches.rollouts.get({ namespace, name: controllerOf(after)?.name ?? "" });
    for (const { name } of namedServices(rollout?.spec ?? {})) {
      const ref = { namespace, name };
      if (selectedHash(caches.services.get(ref)) === labels?.[labelKeys.podTemplateHash]) queue.add(keyOf(ref));
    }
  });
}

function hasJustShrunk(before: CachedReplicaSet, { spec, status }: CachedReplicaSet): boolean {
  return status.replicas < before.status.replicas && status.replicas === spec.replicas && spec.replicas > 0;
}
