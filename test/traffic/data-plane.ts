/** Real Traefik, which hears from the API server late, in front of one HTTP server that answers for every pod. */
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { answersOk, freePort } from "../lab/http.ts";
import type { Lab } from "../lab/lab.ts";
import { Daemon } from "../lab/process.ts";
import type { Scenario } from "../lab/scenario.ts";

export const POD_PORT = 8080;
export const START_SECONDS = 4;
export const DRAIN_SECONDS = 4;
const PROXY_LAG_MS = 3000;

export type Provider = "kubernetesgateway" | "kubernetescrd";

/**
 * A pod answers with its name and image, from when it is ready until its drain is over. Otherwise it drops the
 * connection. Returns, for each namespace, the longest time after a pod's deletion at which a request reached it.
 */
export async function servePods({ cluster }: Lab): Promise<ReadonlyMap<string, number>> {
  const pods = new Map<string, { namespace: string; answer: string; deletedAtMs: number }>();
  await cluster.follow("Pod", {}, ({ metadata: { name, namespace, deletionTimestamp }, spec, status }, deleted) => {
    const isReady = status.conditions?.some((it: any) => it.type === "Ready" && it.status === "True");
    if (isReady && !pods.has(status.podIP))
      pods.set(status.podIP, { namespace, answer: `${name} ${spec.containers[0].image}`, deletedAtMs: Infinity });
    const pod = pods.get(status.podIP);
    if (pod && (deleted || deletionTimestamp)) pod.deletedAtMs = Math.min(pod.deletedAtMs, Date.now());
  });
  const lastRequestMs = new Map<string, number>();
  const server = createServer({ keepAliveTimeout: 0 }, ({ socket }, response) => {
    const pod = pods.get(socket.localAddress!);
    if (!pod) return void socket.destroy();
    const sinceDeletionMs = Date.now() - pod.deletedAtMs;
    lastRequestMs.set(pod.namespace, Math.max(lastRequestMs.get(pod.namespace) ?? 0, sinceDeletionMs));
    if (sinceDeletionMs < DRAIN_SECONDS * 1000) response.end(pod.answer);
    else socket.destroy();
  });
  await once(server.listen(POD_PORT, "0.0.0.0").unref(), "listening");
  return lastRequestMs;
}

/** The API server as the admin sees it, except that every watch event comes late. Returns its URL. */
export async function serveLateApi({ address }: Lab): Promise<string> {
  const { url, caFile } = address.apiServers[0]!;
  const ca = readFileSync(caFile);
  const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (incoming, response) => {
    const headers = { ...incoming.headers, host: new URL(url).host, authorization: `Bearer ${address.adminToken}` };
    const lagMs = incoming.url!.includes("watch=true") ? PROXY_LAG_MS : 0;
    const forwarded = request(url + incoming.url, { method: incoming.method, headers, ca }, (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders();
      reply.on("data", (chunk) => setTimeout(() => response.write(chunk), lagMs));
      reply.on("close", () => setTimeout(() => response.end(), lagMs));
    });
    incoming.pipe(forwarded).on("error", () => response.destroy());
    response.on("close", () => forwarded.destroy());
  });
  const port = await freePort();
  await once(server.listen(port, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${port}`;
}

/** Starts a Traefik for this namespace alone, with no delay of its own, listening on `port`. */
export async function startTraefik(ns: Scenario, provider: Provider, apiUrl: string, port: number): Promise<void> {
  const { programs, folder, apiServers } = ns.lab.address;
  // Without a default certificate, Traefik makes a new RSA key at every change of a route or an endpoint.
  const certFile = apiServers[0]!.caFile;
  const defaultCertificate = { certFile, keyFile: certFile.replace(/crt$/, "key") };
  const tlsFile = join(folder, `traefik-${ns.namespace}.yaml`);
  writeFileSync(tlsFile, JSON.stringify({ tls: { stores: { default: { defaultCertificate } } } }));
  const flags = [
    `--entryPoints.web.address=127.0.0.1:${port}`,
    `--providers.${provider}.endpoint=${apiUrl}`,
    `--providers.${provider}.namespaces=${ns.namespace}`,
    `--providers.file.filename=${tlsFile}`,
    "--providers.file.watch=false",
    "--providers.providersThrottleDuration=0s",
    "--ping.entryPoint=web",
    "--global.checkNewVersion=false",
  ];
  const traefik = new Daemon([programs.traefik, ...flags], join(folder, `traefik-${ns.namespace}.log`), {
    env: { KUBECONFIG: undefined },
  });
  ns.defer(() => traefik.kill());
  await traefik.ready(() => answersOk(`http://127.0.0.1:${port}/ping`));
}
