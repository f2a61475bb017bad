/** JSON merge patches (RFC 7386). */
import { fieldOf, isJsonObject, type JsonObject, sameJson } from "./json.ts";

/** The smallest patch that turns `before` into `after`, or undefined when they are the same. */
export function diff(before: object | undefined, after: object): JsonObject | undefined {
  const from = (before ?? {}) as JsonObject;
  const to = after as JsonObject;
  const changes: [string, unknown][] = [];
  for (const key of Object.keys({ ...from, ...to })) {
    const old = fieldOf(from, key);
    const next = fieldOf(to, key);
    // An edit shares all that it leaves alone, which is most of an object.
    if (old === next) continue;
    if (isJsonObject(old) && isJsonObject(next)) {
      const nested = diff(old, next);
      if (nested) changes.push([key, nested]);
    } else if (!sameJson(old, next)) {
      changes.push([key, next ?? null]);
    }
  }
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** Leaves `target` as it is, and shares with it whatever the patch does not touch. */
export function applyMergePatch<T>(target: T, patch: object): T {
  const merged = new Map(isJsonObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (isJsonObject(value)) merged.set(key, applyMergePatch(merged.get(key), value));
    else if (value !== undefined) merged.set(key, value);
  }
  return Object.fromEntries(merged) as T;
}
