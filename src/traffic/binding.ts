/** The shape that the built-in routers share: find each object once, then read it and rewrite it from the same findings. */
import type { FieldError } from "../api/field-error.ts";
import { isJsonObject } from "../api/json.ts";
import { annotationKeys } from "../api/keys.ts";
import {
  controlledBy,
  controllerOf,
  type KubeObject,
  type ObjectMeta,
  type ObjectRef,
  type Resource,
} from "../api/object.ts";
import { rollouts } from "../api/resources.ts";
import type { Notice } from "../api/write.ts";
import type { Edit, ManagedRoute, Reading, Route, Router, Scope } from "./router.ts";

/** An object found fit for routing: what it says now, and how to make it say `route`. */
interface Binding {
  readonly readings: readonly Reading[];
  edits(route: Route): readonly Edit[];
}

export type Finding = Binding | FieldError;

export function routerFrom(find: (scope: Scope) => readonly Finding[]): Router {
  // A scope lasts for one plan, so what was found for it still holds when that plan renders.
  let inspected: { readonly scope: Scope; readonly findings: readonly Finding[] } | undefined;
  return {
    inspect(scope) {
      const findings = find(scope);
      inspected = { scope, findings };
      const errors = findings.filter((finding) => "path" in finding);
      if (errors.length > 0) return { kind: "invalid", errors };
      return { kind: "usable", readings: findings.flatMap((finding) => ("path" in finding ? [] : finding.readings)) };
    },
    render(route, scope) {
      const findings = inspected?.scope === scope ? inspected.findings : find(scope);
      return findings.flatMap((finding) => ("path" in finding ? [] : finding.edits(route)));
    },
  };
}

/** A router whose proxies run in the cluster, and so change a Service's pods in one update. */
export function proxyRouterFrom(find: (scope: Scope) => readonly Finding[]): Router {
  return { ...routerFrom(find), swapsPodsAtOnce: true };
}

/** `field` is relative to `trafficRouting`. */
export function fault(field: string, message: string): FieldError {
  return { path: `spec.strategy.canary.trafficRouting.${field}`, message };
}

export function notFound(field: string, { kind, apiVersion }: Resource, name: string): FieldError {
  return fault(field, `${kind} "${name}" not found (${apiVersion})`);
}

export function besideRollout({ rollout }: Scope, name: string): ObjectRef {
  return { name, namespace: rollout.metadata.namespace };
}

/** The metadata of an object that the Rollout creates, and that goes when the Rollout does. */
export function ownedMetadata(scope: Scope, name: string): ObjectMeta {
  return { ...besideRollout(scope, name), ownerReferences: [controlledBy(rollouts, scope.rollout)] };
}

/** The fault to report when an object that the Rollout would create exists and is someone else's. */
export function ownershipFault(
  field: string,
  resource: Resource,
  object: KubeObject | undefined,
  scope: Scope,
): FieldError | undefined {
  if (!object) return undefined;
  const owner = controllerOf(object);
  if (owner && owner.uid === scope.rollout.metadata.uid) return undefined;
  return fault(field, `${resource.kind} "${object.metadata.name}" exists and is not controlled by this Rollout`);
}

/** Reads a setting that has a singular and a plural form, giving each value with the field that it came from. */
export function oneOrMany<T>(
  router: string,
  one: [string, T | undefined],
  many: [string, readonly T[] | undefined],
): [field: string, value: T][] | FieldError {
  const [[singular, value], [plural, values = []]] = [one, many];
  if (Boolean(value) === values.length > 0) return fault(router, `set exactly one of ${singular} and ${plural}`);
  return value
    ? [[`${router}.${singular}`, value]]
    : values.map((item, index) => [`${router}.${plural}[${index}]`, item]);
}

/** A list in someone else's object, whose CRD may check nothing. Anything but a list of objects reads as empty. */
export function listed<T>(list: readonly T[] | undefined): readonly T[] {
  return Array.isArray(list) && list.every((item): boolean => isJsonObject(item)) ? list : [];
}

export function managedRouteNames({ routing }: Scope): readonly string[] {
  return routing.managedRoutes?.map(({ name }) => name) ?? [];
}

export function normalEvent(reason: string, message: string): Notice {
  return { type: "Normal", reason, message };
}

/** Looks for an object in each API version that may hold it, the preferred one first. */
export function findInAny<T extends KubeObject>(
  resources: readonly Resource<T>[],
  ref: ObjectRef,
  { live }: Scope,
): { resource: Resource<T>; object: T } | undefined {
  for (const resource of resources) {
    const object = live.get(resource, ref);
    if (object) return { resource, object };
  }
  return undefined;
}

export function quoteRegexp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function canaryCopyName(original: string): string {
  const [suffix, maxNameLength] = ["-canary", 253];
  return original.slice(0, maxNameLength - suffix.length) + suffix;
}

/** The Rollout, if any, that has marked a shared object as the one that it steers. */
export function managersOf({ metadata }: KubeObject): ObjectRef[] {
  const name = metadata.annotations?.[annotationKeys.managedBy];
  return name ? [{ name, namespace: metadata.namespace }] : [];
}

export function managerFault(
  field: string,
  { kind }: Resource,
  object: KubeObject,
  scope: Scope,
): FieldError | undefined {
  const other = managersOf(object).find(({ name }) => name !== scope.rollout.metadata.name);
  return other && fault(field, `${kind} "${object.metadata.name}" is managed by the Rollout "${other.name}"`);
}

export type HeaderMatches = Extract<ManagedRoute, { kind: "header" }>["match"];

/** The headers on which any step routes to the canary. */
export function stepHeaderNames({ rollout }: Scope): string[] {
  const steps = rollout.spec.strategy?.canary?.steps ?? [];
  return steps.flatMap((step) => step.setHeaderRoute?.match ?? []).map(({ headerName }) => headerName);
}
