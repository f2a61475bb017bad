import { type KubeObject, keyOf, type ObjectRef } from "../api/object.ts";
import type { Log } from "./log.ts";

export type ChangeHandler<T> = (before: T | undefined, after: T | undefined) => void;
/**
 * Cuts an object down as it arrives, keeping its name, namespace, uid and resourceVersion. `object` has already lost
 * its managedFields; `received` has not. `earlier` is what an earlier version of the same object was cut down to.
 */
export type Trim<Wire, T> = (object: Wire, received: Wire, earlier?: T) => T;
export type Lookup<T> = (key: string) => readonly T[];

/** The objects of one resource, kept current by a watch. It never goes back behind our own writes. */
export interface Cache<T> {
  get(ref: ObjectRef): T | undefined;
  /** By a key as `keyOf` gives it, which is what work queues hold. */
  getByKey(key: string): T | undefined;
  all(): readonly T[];
  /** Files each object under the keys given for it, from now on. */
  index(keysOf: (object: T) => readonly string[]): Lookup<T>;
  /**
   * Fires once for each change, ours included, after `get` and the indexes show it. The first list counts as
   * changes; what was cached before the handler came does not. Returns a function that unsubscribes.
   */
  onChange(handler: ChangeHandler<T>): () => void;
  /** Whether the first list has been read. Until then, absence from the cache means nothing. */
  readonly synced: boolean;
  /** Resolves when `synced` turns true. */
  readonly ready: Promise<void>;
  /** Why the last attempt to list or watch failed, until one succeeds. */
  readonly problem: Error | undefined;
}

/** A write of ours that the watch has yet to report. */
interface Lead {
  /** Reports up to this version are old news. */
  readonly version: string;
  /** Reports of this object are old news, up to that of its deletion. */
  readonly deletedUid?: string;
}

/**
 * Merges two sources: the watch, which is ordered and complete but late, and the replies to our own requests,
 * which are early but arrive in any order.
 */
export class Store<Wire extends KubeObject, T extends KubeObject = Wire> implements Cache<T> {
  synced = false;
  problem: Error | undefined;
  readonly #firstList = Promise.withResolvers<void>();
  readonly ready = this.#firstList.promise;
  /** Everything up to this version has come through the list and the watch. */
  version = "";
  readonly #objects = new Map<string, T>();
  readonly #leads = new Map<string, Lead>();
  readonly #indexers: ChangeHandler<T>[] = [];
  readonly #handlers = new Set<ChangeHandler<T>>();
  readonly #trim: Trim<Wire, T>;
  readonly #log: Log;

  constructor(trim: Trim<Wire, T>, log: Log) {
    this.#trim = trim;
    this.#log = log;
  }

  get(ref: ObjectRef): T | undefined {
    return this.#objects.get(keyOf(ref));
  }

  getByKey(key: string): T | undefined {
    return this.#objects.get(key);
  }

  all(): readonly T[] {
    return [...this.#objects.values()];
  }

  index(keysOf: (object: T) => readonly string[]): Lookup<T> {
    const filed = new Map<string, Set<T>>();
    const refile: ChangeHandler<T> = (before, after) => {
      for (const key of (before && this.#contain(before, keysOf)) ?? []) {
        const objects = filed.get(key);
        if (objects?.delete(before as T) && objects.size === 0) filed.delete(key);
      }
      for (const key of (after && this.#contain(after, keysOf)) ?? []) {
        filed.getOrInsertComputed(key, () => new Set()).add(after as T);
      }
    };
    for (const object of this.#objects.values()) refile(undefined, object);
    this.#indexers.push(refile);
    return (key) => [...(filed.get(key) ?? [])];
  }

  onChange(handler: ChangeHandler<T>): () => void {
    this.#handlers.add(handler);
    return () => this.#handlers.delete(handler);
  }

  /** Takes the next event of the watch. */
  observe(type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK", object: Wire): void {
    this.version = versionOf(object);
    if (type === "BOOKMARK") return;
    const key = keyOf(object.metadata);
    const lead = this.#leads.get(key);
    if (lead) {
      const ofDeleted = lead.deletedUid !== undefined && lead.deletedUid === object.metadata.uid;
      if (isNewer(lead.version, this.version) || (ofDeleted && type !== "DELETED")) return;
      this.#leads.delete(key);
      if (lead.version === this.version) return;
    }
    this.#set(key, type === "DELETED" ? undefined : this.#admit(object));
  }

  /** Takes a consistent list, which must not be requested before this call. Changes nothing if the list fails. */
  async replace(pages: AsyncIterable<{ items: readonly Wire[]; resourceVersion: string }> | []): Promise<void> {
    // The list covers these whatever its version says, and after a restore of etcd it may say less than before.
    const covered = new Set(this.#leads.values());
    const listed = new Map<string, T | undefined>();
    let version = "";
    for await (const page of pages) {
      version = page.resourceVersion;
      for (const item of page.items) listed.set(keyOf(item.metadata), this.#admit(item));
    }
    this.version = version;
    for (const [key, lead] of this.#leads) {
      const listsDeleted = lead.deletedUid !== undefined && lead.deletedUid === listed.get(key)?.metadata.uid;
      if (covered.has(lead) || !(listsDeleted || isNewer(lead.version, version))) this.#leads.delete(key);
    }
    for (const key of this.#objects.keys()) if (!listed.has(key)) listed.set(key, undefined);
    // Handlers run last, so that none sees half of the list.
    const changes = [...listed]
      .filter(([key]) => !this.#leads.has(key))
      .map(([key, object]) => [this.#put(key, object), object]);
    for (const [before, after] of changes) this.#announce(before, after);
    this.synced = true;
    this.#firstList.resolve();
  }

  /** Takes the reply to a request of ours. `selected` says whether the watch's selector matches the object. */
  fold(object: Wire, selected: boolean): void {
    const key = keyOf(object.metadata);
    const version = versionOf(object);
    const lead = this.#leads.get(key);
    if (!isNewer(version, this.version) || (lead && !isNewer(version, lead.version))) return;
    if (lead?.deletedUid !== undefined && lead.deletedUid === object.metadata.uid) return;
    if (!selected && !this.#objects.has(key)) return;
    this.#leads.set(key, { version });
    this.#set(key, selected ? this.#admit(object) : undefined);
  }

  /** Takes the news that an object, as it was cached before we asked, is gone. */
  foldAbsence({ metadata }: KubeObject): void {
    const key = keyOf(metadata);
    const cached = this.#objects.get(key);
    if (!cached || cached.metadata.uid !== metadata.uid) return;
    this.#leads.set(key, { version: versionOf(cached), deletedUid: metadata.uid });
    this.#set(key, undefined);
  }

  /** What to cache for an object: the cached one if that is the same version, or if the new one cannot be trimmed. */
  #admit(object: Wire): T | undefined {
    const cached = this.get(object.metadata);
    const earlier = cached?.metadata.uid === object.metadata.uid ? cached : undefined;
    if (earlier && versionOf(earlier) === versionOf(object)) return earlier;
    const { managedFields: _, ...metadata } = object.metadata as KubeObject["metadata"] & { managedFields?: unknown };
    return this.#contain(object, () => this.#trim({ ...object, metadata }, object, earlier)) ?? cached;
  }

  #set(key: string, object: T | undefined): void {
    this.#announce(this.#put(key, object), object);
  }

  /** Returns the object that was there. */
  #put(key: string, object: T | undefined): T | undefined {
    const before = this.#objects.get(key);
    if (before === object) return before;
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
    for (const refile of this.#indexers) refile(before, object);
    return before;
  }

  #announce(before: T | undefined, after: T | undefined): void {
    const object = after ?? before;
    if (!object || before === after) return;
    for (const handler of this.#handlers) this.#contain(object, () => handler(before, after));
  }

  /** One malformed object must harm no other. */
  #contain<O extends KubeObject, R>(object: O, callback: (object: O) => R): R | undefined {
    try {
      return callback(object);
    } catch (err) {
      this.#log.error({ err, kind: object.kind, key: keyOf(object.metadata) }, "Cannot process an object");
      return undefined;
    }
  }
}

function versionOf(object: KubeObject): string {
  return object.metadata.resourceVersion ?? "";
}

/** The versions of one resource are decimal integers that only grow, of any length. */
function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}
