import { annotationKeys, labelKeys } from "../api/keys.ts";
import { controllerOf, keyOf } from "../api/object.ts";
import { services } from "../api/resources.ts";
import type { ControllerContext } from "../controller/context.ts";
import { selectedHash } from "./plan/gate/slots.ts";
import { namedServices } from "./plan/references.ts";
import type { CachedReplicaSet } from "./replica-set.ts";

/**
 * When several pods come or go at once, Kubernetes' EndpointSlice controller often trips over its own cache, and waits
 * a second before it publishes the last of them. For that second too few pods carry a new weight, or deleted ones use
 * up their drain. Any change to a Service ends the wait, so it is touched as soon as its ReplicaSet has its new size.
 */
export function hurryEndpoints(context: ControllerContext): void {
  const { caches, cluster, settings } = context;
  if (settings.propagationDelayMs === 0) return;
  const queue = context.queue({
    name: "Services",
    objects: caches.services,
    concurrency: 8,
    async reconcile(key) {
      const target = caches.services.getByKey(key)?.metadata;
      if (!target?.annotations?.[annotationKeys.managedBy]) return {};
      const patch = { metadata: { annotations: { [annotationKeys.podsChangedAt]: new Date().toISOString() } } };
      const ifVersion = target.resourceVersion;
      await cluster.write({ verb: "patch", resource: services, target, patch, ifVersion });
      return {};
    },
  });

  caches.replicaSets.onChange((before, after) => {
    if (!before || !after || !hasJustResized(before, after)) return;
    const { namespace, labels } = after.metadata;
    const rollout = caches.rollouts.get({ namespace, name: controllerOf(after)?.name ?? "" });
    for (const { name } of namedServices(rollout?.spec ?? {})) {
      const ref = { namespace, name };
      if (selectedHash(caches.services.get(ref)) === labels?.[labelKeys.podTemplateHash]) queue.add(keyOf(ref));
    }
  });
}

function hasJustResized(before: CachedReplicaSet, { spec, status }: CachedReplicaSet): boolean {
  const { availableReplicas: available = 0 } = status;
  const hasShrunk = status.replicas === spec.replicas && status.replicas < before.status.replicas;
  const hasGrown = available === spec.replicas && available > (before.status.availableReplicas ?? 0);
  return spec.replicas > 0 && (hasShrunk || hasGrown);
}
