import { EventEmitter, once } from "node:events";
import { annotationKeys } from "../../src/api/keys.ts";
import { keyOf } from "../../src/api/object.ts";
import type { Lab } from "../lab/lab.ts";

export const named = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}-${index}`);

/** Opens one watch on a kind, and gives a function that waits on it for the object `namespace/name`. */
export async function follow(lab: Lab, kind: string, onChange?: () => unknown) {
  const latest = new Map();
  const changes = new EventEmitter().setMaxListeners(0);
  await lab.cluster.follow(kind, {}, (object) => {
    latest.set(keyOf(object.metadata), object);
    onChange?.();
    changes.emit(keyOf(object.metadata));
  });
  return async (key: string, check: (object) => unknown) => {
    while (!(latest.has(key) && check(latest.get(key)))) await once(changes, key);
    return latest.get(key);
  };
}

export function shows(phase: string, revision: number) {
  return ({ metadata, status }) =>
    status?.phase === phase &&
    status.observedGeneration === `${metadata.generation}` &&
    metadata.annotations[annotationKeys.revision] === `${revision}`;
}
