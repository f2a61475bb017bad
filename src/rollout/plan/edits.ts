import { diff } from "../../api/merge-patch.ts";
import type { Edit } from "../../traffic/router.ts";
import type { Action } from "./snapshot.ts";

/** The write that makes an edit, if it changes anything. It fails should the object have changed since it was read. */
export function editAction({ resource, before, after, notice }: Edit): Action[] {
  const notices = notice ? [notice] : [];
  if (!before) return after ? [{ write: { verb: "create", resource, object: after }, notices }] : [];

  const target = before.metadata;
  if (!after) return [{ write: { verb: "delete", resource, target, ifUid: target.uid }, notices }];

  const patch = diff(before, after);
  return patch
    ? [{ write: { verb: "patch", resource, target, patch, ifVersion: target.resourceVersion }, notices }]
    : [];
}

export function isolated(action: Action): Action {
  return { ...action, isolated: true };
}
