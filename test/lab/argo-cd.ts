import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fromRoot } from "./checkout.ts";
import { grantEverything } from "./controller.ts";
import { answersOk, freePort } from "./http.ts";
import type { Lab } from "./lab.ts";
import { requireLoopbackOnly } from "./peer.ts";
import { Daemon } from "./process.ts";

/** A folder with `bin/argocd`, `bin/redis-server` and Argo CD's CRDs in `crds/`. Tests that need it skip without it. */
export const argoCdHome = process.env.ARGO_CD;

/** For `startLab`: Argo CD's own three CRDs beside this project's five Rollout kinds. */
export function argoCdCrds(): string[] {
  if (!argoCdHome) throw new Error("ARGO_CD must name a folder with Argo CD in it: see docs/testing.md");
  const kinds = ["rollouts", "experiments", "analysisruns", "analysistemplates", "clusteranalysistemplates"];
  return [join(argoCdHome, "crds"), ...kinds.map((kind) => fromRoot(`crds/${kind}.yaml`))];
}

export function defaultProject(name = "default", spec: object = {}) {
  const anything = {
    sourceRepos: ["*"],
    destinations: [{ server: "*", namespace: "*" }],
    clusterResourceWhitelist: [{ group: "*", kind: "*" }],
  };
  return { apiVersion: "argoproj.io/v1alpha1", kind: "AppProject", metadata: { name }, spec: { ...anything, ...spec } };
}

export interface ArgoCd {
  /** Redis, the repo server, and whichever controllers have been started. */
  readonly daemons: readonly Daemon[];
  startApplicationController(env?: NodeJS.ProcessEnv): Promise<Daemon>;
  startApplicationSetController(): Promise<Daemon>;
  stop(): Promise<unknown>;
}

/** Installs Argo CD in `namespace`, with the lab as its local cluster, and starts Redis and the repo server. */
export async function startArgoCd(lab: Lab, namespace: string): Promise<ArgoCd> {
  requireLoopbackOnly("Argo CD");
  const account = { namespace, name: "argocd" };
  const labels = { "app.kubernetes.io/part-of": "argocd" };
  const stringData = { "server.secretkey": randomBytes(16).toString("hex") };
  await grantEverything(lab, account);
  await lab.cluster.apply({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "argocd-cm", labels } }, namespace);
  await lab.cluster.apply(
    { apiVersion: "v1", kind: "Secret", metadata: { name: "argocd-secret", labels }, stringData },
    namespace,
  );
  await lab.cluster.apply(defaultProject(), namespace);

  const home = join(lab.address.folder, `argocd-${namespace}`);
  mkdirSync(home);
  const paths = ["ASK_PASS_SOCK", "APP_CONF_PATH", "SSH_DATA_PATH", "TLS_DATA_PATH", "PLUGINSOCKFILEPATH"];
  const common = {
    ...lab.env,
    ...Object.fromEntries(paths.map((name) => [`ARGOCD_${name}`, join(home, name)])),
    KUBECONFIG: await lab.kubeconfigFor(account),
    HOME: home,
    TMPDIR: home,
    ARGOCD_FAKE_IN_CLUSTER: "true",
    ARGOCD_GPG_ENABLED: "false",
  };
  const daemons: Daemon[] = [];
  const launch = (name: string, command: string, env?: NodeJS.ProcessEnv): Daemon => {
    const [program, ...args] = command.split(" ");
    const options = { cwd: home, env: { ...common, ARGOCD_BINARY_NAME: name, ...env } };
    daemons.push(new Daemon([join(argoCdHome!, "bin", program!), ...args], join(home, `${name}.log`), options));
    return daemons.at(-1)!;
  };
  const serving = async (daemon: Daemon, port: number, path: string): Promise<Daemon> => {
    await daemon.ready(() => answersOk(`http://127.0.0.1:${port}${path}`));
    return daemon;
  };

  const [redis, repo, repoMetrics] = [await freePort(), await freePort(), await freePort()];
  const cache = `--redis=127.0.0.1:${redis}`;
  const client = `--kubeconfig=${common.KUBECONFIG} --namespace=${namespace} --repo-server-plaintext`;
  launch("redis", `redis-server --bind 127.0.0.1 --port ${redis}`);
  const repoFlags = `--address=127.0.0.1 --port=${repo} --metrics-address=127.0.0.1 --metrics-port=${repoMetrics}`;
  await serving(launch("argocd-repo-server", `argocd ${repoFlags} ${cache} --disable-tls`), repoMetrics, "/healthz");

  return {
    daemons,
    async startApplicationController(env) {
      const port = await freePort();
      const flags = `--repo-server=127.0.0.1:${repo} --commit-server=127.0.0.1:${await freePort()} --metrics-port=${port}`;
      return serving(
        launch("argocd-application-controller", `argocd ${client} ${cache} ${flags}`, env),
        port,
        "/healthz",
      );
    },
    async startApplicationSetController() {
      const [metrics, probe, webhook] = [await freePort(), await freePort(), await freePort()];
      const addresses = `--metrics-addr=127.0.0.1:${metrics} --probe-addr=127.0.0.1:${probe} --webhook-addr=127.0.0.1:${webhook}`;
      const command = `argocd ${client} --argocd-repo-server=127.0.0.1:${repo} --enable-progressive-syncs ${addresses}`;
      return serving(launch("argocd-applicationset-controller", command), metrics, "/metrics");
    },
    stop: () => Promise.all(daemons.map((daemon) => daemon.kill())),
  };
}
