import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fromRoot } from "./checkout.ts";
import { AdminClient } from "./admin-client.ts";
import { type Audit, type Flags, launchApiServers, launchControllerManager, type Site } from "./control-plane.ts";
import { routerCrds } from "./crds.ts";
import { eventually } from "./eventually.ts";
import { type Server, serve } from "./http.ts";
import { Kubelet } from "./kubelet/kubelet.ts";
import { Lab, writeKubeconfig } from "./lab.ts";
import { type Daemon, scratchFolder } from "./process.ts";
import { findPrograms } from "./programs.ts";
import { Feed, startPrometheus } from "./prometheus.ts";
import { addressIngresses, satisfyReplicaSets } from "./stand-ins.ts";

export interface LabOptions {
  /** Files or folders of CRDs, in place of this project's `crds/`. */
  readonly crds?: readonly string[];
  /** The API groups of the routers whose CRDs to install. All by default. */
  readonly routers?: readonly string[];
  /** Record every request but the admin's, for `lab.audit`. With "versions", also the version that each write made. */
  readonly audit?: Audit;
  /** Start Prometheus. It scrapes what `lab.feed` is given, and `/metrics` of any URLs listed here. */
  readonly prometheus?: boolean | readonly string[];
  /** With false there is no ReplicaSet controller, and every ReplicaSet is available at once: for runs at scale. */
  readonly pods?: boolean;
  /** How long a pod takes to start. No time at all by default. */
  readonly podStartMs?: number;
  /** Further flags for each of the API servers that share the one etcd. One server by default. */
  readonly apiServers?: readonly Flags[];
}

export interface RunningLab extends Lab {
  /** For tests that freeze, kill or restart a part of the control plane. */
  readonly daemons: {
    readonly etcd: Daemon & { readonly url: string };
    readonly apiServers: readonly Daemon[];
    readonly controllerManager: Daemon;
  };
  stop(): Promise<void>;
}

/** Starts a real control plane on loopback. Nothing of it outlives this process. */
export async function startLab(options: LabOptions = {}): Promise<RunningLab> {
  const programs = await findPrograms();
  const scratch = scratchFolder();
  const site: Site = { folder: scratch.path, programs, daemons: [] };
  const open: (Server | AdminClient)[] = [];
  const stop = async (): Promise<void> => {
    for (const each of open.splice(0)) await each.close();
    await Promise.all(site.daemons.map((daemon) => daemon.kill()));
    await scratch.remove();
  };
  try {
    return Object.assign(await assemble(site, open, options), { stop });
  } catch (error) {
    await stop();
    throw error;
  }
}

async function assemble(site: Site, open: (Server | AdminClient)[], options: LabOptions) {
  const { crds = [fromRoot("crds")], routers, audit = false, prometheus = false, pods = true } = options;
  const { etcd, servers, adminToken } = await launchApiServers(site, options.apiServers ?? [{}], audit);
  const kubeconfig = writeKubeconfig(site.folder, servers[0]!, adminToken);
  await linkPrograms(site);

  const feed = new Feed();
  let kubelet: Kubelet | undefined;
  const control = await serve(({ path, body }) => {
    if (path === "/metrics") return { body: feed.render() };
    if (path === "/series") feed.set(JSON.parse(body));
    else if (path.startsWith("/holds/")) kubelet?.setHold(path, JSON.parse(body));
    else return { status: 404 };
    return {};
  });
  open.push(control);
  const targets = [control.url, ...(Array.isArray(prometheus) ? prometheus : [])];
  const prometheusUrl = prometheus ? await startPrometheus(site, targets) : undefined;

  for (const server of servers) {
    const probe = new AdminClient(server, adminToken);
    await server.daemon.ready(() => probe.isReady()).finally(() => probe.close());
  }
  const apiServers = servers.map(({ url, caFile, auditLog }) => ({ url, caFile, auditLog }));
  const { folder, programs } = site;
  const lab = new Lab({ folder, programs, kubeconfig, adminToken, apiServers, prometheusUrl, controlUrl: control.url });
  open.unshift(lab.cluster);

  await installCrds(lab, crds, routerCrds(routers));
  const controllerManager = launchControllerManager(site, kubeconfig, pods);
  kubelet = new Kubelet(lab.cluster, options.podStartMs ?? 0);
  await Promise.all([kubelet.start(), addressIngresses(lab.cluster), pods || satisfyReplicaSets(lab.cluster)]);
  return Object.assign(lab, {
    daemons: { etcd, apiServers: servers.map((server) => server.daemon), controllerManager },
  });
}

async function linkPrograms({ folder, programs }: Site): Promise<void> {
  const bin = join(folder, "bin");
  await mkdir(bin);
  for (const [name, path] of Object.entries(programs)) await symlink(path, join(bin, name));
  const plugin = `#!/bin/sh\nexec "${process.execPath}" "${fromRoot("dist/kubectl-argo-rollouts.js")}" "$@"\n`;
  await writeFile(join(bin, "kubectl-argo-rollouts"), plugin, { mode: 0o755 });
}

async function installCrds(lab: Lab, paths: readonly string[], routers: string): Promise<void> {
  const files = [...paths, ...(routers ? ["-"] : [])].map((path) => `--filename=${path}`);
  if (files.length === 0) return;
  await lab.run(["kubectl", "create", "--validate=false", "--recursive", ...files], { input: routers });
  await eventually(async () => {
    const all = await lab.cluster.list("CustomResourceDefinition");
    return all.every(({ status }) =>
      status.conditions.some((it: any) => it.type === "Established" && it.status === "True"),
    );
  });
}
