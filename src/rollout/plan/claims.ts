/** A Rollout marks the Services and route objects that it changes, and hands them back when it lets go of them. */
import type { Service } from "../../api/core.ts";
import { annotationKeys, labelKeys } from "../../api/keys.ts";
import { applyMergePatch } from "../../api/merge-patch.ts";
import { type KubeObject, keyOf, type ObjectRef, type Resource } from "../../api/object.ts";
import { services } from "../../api/resources.ts";
import type { Cleanup, Routers } from "../../traffic/router.ts";
import { editAction, isolated } from "./edits.ts";
import { rolloutsWithDepartures, withoutDepartures } from "./gate/departures.ts";
import type { Action, Claim } from "./snapshot.ts";

const serviceCleanup: Cleanup = {
  resource: services,
  claimants({ metadata: { namespace, annotations } }: Service): ObjectRef[] {
    const name = annotations?.[annotationKeys.managedBy];
    return name ? [{ namespace, name }] : [];
  },
  release: (service) =>
    applyMergePatch(service, {
      metadata: { annotations: { [annotationKeys.managedBy]: null, [annotationKeys.podsChangedAt]: null } },
      spec: { selector: { [labelKeys.podTemplateHash]: null } },
    }),
};

export function isSameResource(a: Resource, b: Resource): boolean {
  return a.plural === b.plural && a.apiVersion === b.apiVersion;
}

function cleanupsFor(resource: Resource, routers: Routers): Cleanup[] {
  const all = [serviceCleanup, ...[...routers.values()].flatMap((router) => router.cleanups ?? [])];
  return all.filter((cleanup) => isSameResource(cleanup.resource, resource));
}

/** For an index: the keys of the Rollouts whose marks are on an object of this resource. */
export function claimantKeys(resource: Resource, routers: Routers): (object: KubeObject) => string[] {
  const cleanups = cleanupsFor(resource, routers);
  return (object) =>
    [...rolloutsWithDepartures(object), ...cleanups.flatMap((cleanup) => cleanup.claimants(object))].map(keyOf);
}

export function releaseActions(rollout: ObjectRef, claims: readonly Claim[], routers: Routers): Action[] {
  return claims.flatMap(({ resource, object }) => {
    const after = cleanupsFor(resource, routers)
      .filter((cleanup) => cleanup.claimants(object).some((claimant) => keyOf(claimant) === keyOf(rollout)))
      .reduce((released, cleanup) => cleanup.release(released, rollout), withoutDepartures(object, rollout));
    return editAction({ resource, before: object, after }).map(isolated);
  });
}
