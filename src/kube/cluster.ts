import { setMaxListeners } from "node:events";
import type { LabelSelector } from "../api/core.ts";
import type { KubeObject, ObjectRef, Resource } from "../api/object.ts";
import { formatSelector, matchesSelector } from "../api/selector.ts";
import type { Write } from "../api/write.ts";
import { hasStatus } from "./api-error.ts";
import { pause } from "./backoff.ts";
import { type Cache, Store, type Trim } from "./cache.ts";
import type { CallOptions, KubeClient } from "./client.ts";
import { type Log, silentLog } from "./log.ts";
import { Reflector } from "./reflector.ts";

export interface Writer {
  /**
   * Resolves to the written object, if one remains, once the caches show the write. When it throws a 409 or a 404,
   * the caches already show the object as it really is, so the caller can plan again at once. A refused eviction
   * throws a 429. Removing what is gone is success.
   */
  write(write: Write, options?: { readonly urgent?: boolean }): Promise<KubeObject | undefined>;
}

export interface ClusterOptions {
  /** Confines the caches to one namespace. Those of cluster-scoped resources then stay empty and send no request. */
  readonly namespace?: string;
  readonly log?: Log;
}

export interface CacheOptions<Wire, T> {
  /** In place of the cluster's namespace. */
  readonly namespace?: string;
  /** Caches one object only. */
  readonly name?: string;
  readonly selector?: LabelSelector;
  /** For third-party resources: while one is not served, or not ours to read, its cache is synced and empty. */
  readonly optional?: boolean;
  readonly trim?: Trim<Wire, T>;
}

interface OpenCache {
  readonly resource: Resource;
  readonly identity: string;
  readonly optional: boolean;
  readonly trim: unknown;
  readonly store: Store<KubeObject>;
  readonly reflector: Reflector<KubeObject>;
  readonly selects: (object: KubeObject) => boolean;
}

const optionalPatienceMs = 10_000;

/** One cluster as a controller sees it: caches to read, and writes that those caches show at once. */
export class Cluster implements Writer {
  readonly client: KubeClient;
  readonly #namespace: string | undefined;
  readonly #log: Log;
  readonly #caches: OpenCache[] = [];
  readonly #closing = new AbortController();

  constructor(client: KubeClient, { namespace, log = silentLog }: ClusterOptions = {}) {
    this.client = client;
    this.#namespace = namespace;
    this.#log = log;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Opens a cache, at any time, and starts to fill it. The same arguments give the same cache. */
  cache<Wire extends KubeObject, T extends KubeObject = Wire>(
    resource: Resource<Wire>,
    options: CacheOptions<Wire, T> = {},
  ): Cache<T> {
    const { name, selector, optional = false } = options;
    const namespace = resource.namespaced ? (options.namespace ?? this.#namespace) : undefined;
    const scope = {
      namespace,
      labelSelector: selector && formatSelector(selector),
      fieldSelector: name && `metadata.name=${name}`,
    };
    const identity = JSON.stringify([scope, optional]);
    const open = this.#cachesOf(resource).find((cache) => cache.identity === identity && cache.trim === options.trim);
    if (open) return open.store as Cache<KubeObject> as Cache<T>;

    const trim = (options.trim ?? ((object) => object)) as Trim<KubeObject, KubeObject>;
    const store = new Store(trim, this.#log);
    if (!resource.namespaced && this.#namespace) void store.replace([]);
    else {
      const reflector = new Reflector<KubeObject>(store, {
        client: this.client,
        resource,
        scope,
        optional,
        watchesDefinitions: !this.#namespace,
        log: this.#log,
        signal: this.#closing.signal,
      });
      const selects = ({ metadata }: KubeObject): boolean =>
        (!namespace || metadata.namespace === namespace) &&
        (!name || metadata.name === name) &&
        (!selector || matchesSelector(selector, metadata.labels));
      this.#caches.push({ resource, identity, optional, trim: options.trim, store, reflector, selects });
      void reflector.run();
    }
    return store as Cache<KubeObject> as Cache<T>;
  }

  /**
   * Resolves when every cache is synced, including those opened in the meantime. It waits only briefly for optional
   * ones, so that one broken third-party API cannot keep the controller from starting.
   */
  async synced(): Promise<void> {
    const patience = pause(optionalPatienceMs, this.#closing.signal);
    for (const { store, optional } of this.#caches)
      await (optional ? Promise.race([store.ready, patience]) : store.ready);
  }

  /** Describes each required cache that has not heard from the API server for this long. */
  silentCaches(limitMs: number): string[] {
    return this.#caches
      .filter(({ reflector, optional }) => !optional && reflector.silenceMs > limitMs)
      .map(({ resource, store }) => `the watch of ${resource.plural} is dead: ${store.problem?.message ?? "no reply"}`);
  }

  async write(write: Write, { urgent = false } = {}): Promise<KubeObject | undefined> {
    // Unless told to ignore unknown fields, the API server decodes each body a second time to look for them.
    const call = { priority: urgent ? "urgent" : "normal", query: { fieldValidation: "Ignore" } } as const;
    if (write.verb === "evict") return this.client.evict(write.target, call).then(() => undefined);
    const target = write.verb === "create" ? write.object.metadata : write.target;
    try {
      return await this.fold(write.resource, target, () => this.#send(write, call));
    } catch (error) {
      if (!hasStatus(error, 404, 409)) throw error;
      // The first failure is the one to report, and the watch will bring what this read could not.
      if (this.#cachesOf(write.resource).length > 0) await this.refresh(write.resource, target, call).catch(() => {});
      // A deletion conflicts when the name has passed to another object, so the one that was meant is gone.
      if (write.verb === "delete" && write.ifUid) return undefined;
      throw error;
    }
  }

  /** Reads one object from the API server, and brings the caches up to it. */
  refresh<T extends KubeObject>(
    resource: Resource<T>,
    ref: ObjectRef,
    { priority }: CallOptions = {},
  ): Promise<T | undefined> {
    return this.fold(resource, ref, () => this.client.get(resource, ref, { priority }));
  }

  /** Runs a request that answers with an object, or with nothing if it is gone, and tells the caches. */
  async fold<T extends KubeObject>(
    resource: Resource,
    ref: ObjectRef,
    request: () => Promise<T | undefined>,
  ): Promise<T | undefined> {
    const before = this.#cachesOf(resource).map(({ store }) => ({ store, cached: store.get(ref) }));
    const reply = await request();
    if (reply) for (const { store, selects } of this.#cachesOf(resource)) store.fold(reply, selects(reply));
    else for (const { store, cached } of before) if (cached) store.foldAbsence(cached);
    return reply;
  }

  stopWatching(): void {
    this.#closing.abort();
  }

  /** Ends the watches and closes the client's connections. */
  close(): void {
    this.stopWatching();
    this.client.close();
  }

  #send(write: Exclude<Write, { verb: "evict" }>, call: CallOptions): Promise<KubeObject | undefined> {
    switch (write.verb) {
      case "create":
        return this.client.create(write.resource, write.object, call);
      case "patch": {
        const options = { ...call, subresource: write.subresource };
        return this.client.patch(write.resource, write.target, patchBody(write.patch, write.ifVersion), options);
      }
      case "delete":
        return this.client.delete(write.resource, write.target, { priority: call.priority, ifUid: write.ifUid });
    }
  }

  #cachesOf({ apiVersion, plural }: Resource): OpenCache[] {
    return this.#caches.filter(({ resource }) => resource.plural === plural && resource.apiVersion === apiVersion);
  }
}

/** When a patched object lacks `managedFields`, the API server keeps the stored ones, and decodes them once less. */
export function patchBody(patch: { readonly metadata?: object }, resourceVersion?: string): object {
  return { ...patch, metadata: { managedFields: null, ...patch.metadata, resourceVersion } };
}
