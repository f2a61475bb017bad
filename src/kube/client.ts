import type { IncomingMessage } from "node:http";
import type { KubeObject, ObjectRef, Resource } from "../api/object.ts";
import { pods } from "../api/resources.ts";
import { Admission, type RequestLimits, type RequestPriority } from "./admission.ts";
import { ApiError, ignoreNotFound, type Status } from "./api-error.ts";
import { pause } from "./backoff.ts";
import type { Connection } from "./kubeconfig.ts";
import { Transport } from "./transport.ts";

export interface ClientOptions extends RequestLimits {
  /** The API server also takes the default field manager from it. */
  readonly userAgent?: string;
  readonly timeoutMs?: number;
  /** Called just before each request that changes something; it throws to stop it. */
  readonly fence?: () => void;
  /** Told of each reply. */
  readonly observe?: (request: Request, status: number) => void;
}

export interface CallOptions {
  readonly priority?: RequestPriority;
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
  /** Such as `dryRun`, `fieldValidation`, `fieldManager` and `force`. */
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  /** For the requests that win and keep leadership, which the fence would stop. */
  readonly unfenced?: boolean;
}

export interface Request extends CallOptions {
  readonly method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  readonly path: string;
  readonly body?: unknown;
  readonly contentType?: string;
  readonly accept?: string;
  /** What the request is about, for metrics. */
  readonly about?: { readonly verb: string; readonly resource: Resource };
}

export interface ListOptions extends CallOptions {
  /** All namespaces when absent. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

export interface PatchOptions extends CallOptions {
  readonly type?: keyof typeof patchTypes;
  readonly subresource?: string;
}

export interface DeleteOptions extends CallOptions {
  readonly ifUid?: string;
  readonly propagationPolicy?: "Background" | "Foreground" | "Orphan";
}

export interface Page<T> {
  readonly items: readonly T[];
  readonly resourceVersion: string;
}

export interface WatchEvent<T> {
  readonly type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  readonly object: T;
}

export interface WatchOptions extends ListOptions {
  readonly resourceVersion: string;
  readonly timeoutSeconds: number;
  /** Asks the server to send nothing of each object but its metadata. */
  readonly metadataOnly?: boolean;
}

const patchTypes = {
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};
const pageSize = 500;
const watchGraceMs = 5000;

/** Plain JSON to and from one API server. A refusal is thrown as an `ApiError`. */
export class KubeClient {
  readonly #transport: Transport;
  readonly #admission: Admission;
  readonly #options: ClientOptions;
  readonly #writes = new Set<Promise<string>>();

  constructor(connection: Connection, options: ClientOptions = {}) {
    this.#transport = new Transport(connection);
    this.#admission = new Admission(options);
    this.#options = options;
  }

  /** Whether there is enough work to keep background requests waiting. */
  get busy(): boolean {
    return this.#admission.busy;
  }

  /** Undefined when there is no such object. */
  async get<T extends KubeObject>(
    resource: Resource<T>,
    ref: ObjectRef,
    options?: CallOptions,
  ): Promise<T | undefined> {
    return this.request<T>({ ...options, method: "GET", ...locate("Get", resource, ref) }).catch(ignoreNotFound);
  }

  async list<T extends KubeObject>(resource: Resource<T>, options?: ListOptions): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(resource, options)) items.push(...page.items);
    return items;
  }

  /** One consistent list, a page at a time. */
  async *pages<T extends KubeObject>(resource: Resource<T>, options: ListOptions = {}): AsyncGenerator<Page<T>> {
    const { namespace, labelSelector, fieldSelector } = options;
    const { apiVersion, kind } = resource;
    let next: string | undefined;
    do {
      const list: { items?: T[]; metadata: { resourceVersion: string; continue?: string } } = await this.request({
        ...options,
        method: "GET",
        ...locate("List", resource, { namespace }),
        query: { labelSelector, fieldSelector, limit: pageSize, continue: next, ...options.query },
      });
      // Lists of built-in kinds leave the type off their items.
      const items = (list.items ?? []).map((item) => (item.kind ? item : { apiVersion, kind, ...item }));
      yield { items, resourceVersion: list.metadata.resourceVersion };
      next = list.metadata.continue;
    } while (next);
  }

  async create<T extends KubeObject>(resource: Resource<T>, object: NoInfer<T>, options?: CallOptions): Promise<T> {
    const target = locate("Create", resource, { namespace: object.metadata.namespace });
    return this.request({ ...options, method: "POST", ...target, body: typed(resource, object) });
  }

  async replace<T extends KubeObject>(resource: Resource<T>, object: NoInfer<T>, options?: CallOptions): Promise<T> {
    const target = locate("Update", resource, object.metadata);
    return this.request({ ...options, method: "PUT", ...target, body: typed(resource, object) });
  }

  async patch<T extends KubeObject>(
    resource: Resource<T>,
    ref: ObjectRef,
    patch: object,
    options: PatchOptions = {},
  ): Promise<T> {
    const target = locate("Patch", resource, ref, options.subresource);
    return this.request({
      ...options,
      method: "PATCH",
      ...target,
      body: patch,
      contentType: patchTypes[options.type ?? "merge"],
    });
  }

  /** Deleting what is gone is success. Resolves to the object if it lingers, as one with finalizers does. */
  async delete<T extends KubeObject>(
    resource: Resource<T>,
    ref: ObjectRef,
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    const { ifUid, propagationPolicy = "Background" } = options;
    const reply = await this.request<T>({
      ...options,
      method: "DELETE",
      ...locate("Delete", resource, ref),
      body: { propagationPolicy, preconditions: ifUid ? { uid: ifUid } : undefined },
    }).catch(ignoreNotFound);
    return reply?.metadata.deletionTimestamp ? reply : undefined;
  }

  /** Throws a 429 at once when a PodDisruptionBudget refuses. Evicting what is gone is success. */
  async evict({ name, namespace }: ObjectRef, options?: CallOptions): Promise<void> {
    await this.request({
      ...options,
      method: "POST",
      ...locate("Evict", pods, { name, namespace }, "eviction"),
      body: { apiVersion: "policy/v1", kind: "Eviction", metadata: { name, namespace } },
    }).catch(ignoreNotFound);
  }

  /** Resolves when the server ends the watch, and throws if the watch outlasts that time or breaks. */
  async watch<T extends KubeObject>(
    resource: Resource<T>,
    options: WatchOptions,
    handle: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, timeoutSeconds, signal } = options;
    const reply = await this.#open({
      method: "GET",
      ...locate("Watch", resource, { namespace }),
      query: { watch: true, allowWatchBookmarks: true, labelSelector, fieldSelector, resourceVersion, timeoutSeconds },
      accept: options.metadataOnly ? "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1" : undefined,
      timeoutMs: timeoutSeconds * 1000 + watchGraceMs,
      signal,
    });
    let partial = "";
    await read(reply, (chunk) => {
      const lines = chunk.split("\n");
      lines[0] = partial + lines[0];
      partial = lines.pop() ?? "";
      for (const line of lines) {
        const event = JSON.parse(line) as WatchEvent<T> | { type: "ERROR"; object: Status };
        if (event.type === "ERROR") throw new ApiError(event.object);
        handle(event);
      }
    });
  }

  async request<T = unknown>(request: Request): Promise<T> {
    const body = await this.#admission.run(request.priority ?? "normal", () => {
      const reply = this.#open(request).then(readAll);
      if (request.method !== "GET") this.#writes.add(reply);
      return reply.finally(() => this.#writes.delete(reply));
    });
    return JSON.parse(body);
  }

  /** Resolves when the writes now in flight have been answered or have failed. */
  async writesEnded(): Promise<void> {
    await Promise.allSettled(this.#writes);
  }

  /** Closes every connection, watches included. */
  close(): void {
    this.#transport.close();
  }

  /** A throttled request keeps its place in flight while it waits, so throttling slows all of our work. */
  async #open(request: Request): Promise<IncomingMessage> {
    const { method, signal, timeoutMs = this.#options.timeoutMs ?? 30_000 } = request;
    const exchange = {
      method,
      path: request.path + queryString(request.query),
      headers: {
        Accept: request.accept ?? "application/json",
        "Content-Type": request.contentType ?? "application/json",
        "User-Agent": this.#options.userAgent ?? "sluice",
      },
      body: request.body === undefined ? undefined : JSON.stringify(request.body),
      check: method === "GET" || request.unfenced ? undefined : this.#options.fence,
      timeoutMs,
      signal,
    };
    const giveUpAtMs = performance.now() + timeoutMs;
    for (;;) {
      const reply = await this.#transport.send(exchange);
      const status = reply.statusCode ?? 0;
      this.#options.observe?.(request, status);
      if (status < 300) return reply;
      const error = ApiError.fromReply(status, await readAll(reply));
      const waitMs = 1000 * (Number(reply.headers["retry-after"]) || 1);
      const throttled = status === 429 && request.about?.verb !== "Evict";
      if (!throttled || performance.now() + waitMs > giveUpAtMs) throw error;
      await pause(waitMs, signal);
    }
  }
}

function locate(
  verb: string,
  resource: Resource,
  ref: Partial<ObjectRef>,
  subresource?: string,
): Pick<Request, "path" | "about"> {
  const { apiVersion, plural, namespaced } = resource;
  let path = `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
  if (namespaced && ref.namespace) path += `/namespaces/${segment(ref.namespace)}`;
  path += `/${plural}`;
  if ("name" in ref) path += `/${segment(ref.name)}`;
  if (subresource) path += `/${subresource}`;
  return { path, about: { verb, resource } };
}

/** Names come from users. An empty one would address the whole collection, and dots or slashes something else again. */
function segment(name = ""): string {
  if (!/^\.{0,2}$|[/%]/.test(name)) return encodeURIComponent(name);
  throw new ApiError({ code: 400, reason: "BadRequest", message: `${JSON.stringify(name)} is not a valid name` });
}

function queryString(query: CallOptions["query"] = {}): string {
  const pairs = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return pairs.map(([key, value], index) => `${index ? "&" : "?"}${key}=${encodeURIComponent(String(value))}`).join("");
}

function typed({ apiVersion, kind }: Resource, object: KubeObject): KubeObject {
  return { ...object, apiVersion, kind };
}

function read(reply: IncomingMessage, take: (chunk: string) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    reply.setEncoding("utf8").on("end", resolve).on("error", reject);
    reply.on("data", (chunk: string) => {
      try {
        take(chunk);
      } catch (error) {
        reject(error);
        reply.destroy();
      }
    });
  });
}

async function readAll(reply: IncomingMessage): Promise<string> {
  let body = "";
  await read(reply, (chunk) => {
    body += chunk;
  });
  return body;
}
