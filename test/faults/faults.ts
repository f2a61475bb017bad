/** Each fault comes, is seen to have had its effect, and goes. It returns how many things it struck. */
import { randomInt } from "node:crypto";
import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AdminClient } from "../lab/admin-client.ts";
import { callEtcd } from "../lab/etcd.ts";
import { eventually } from "../lab/eventually.ts";
import type { Exchange } from "./relay.ts";
import type { Rig } from "./rig.ts";
import type { Workload } from "./workload.ts";

export type Fault = (rig: Rig, workload: Workload) => Promise<number>;

const hangUp = (exchange: Exchange) => exchange.hangUp();

function refuse(exchange: Exchange, code: number, headers = {}): void {
  exchange.answer(code, JSON.stringify({ kind: "Status", status: "Failure", code, message: "injected" }), headers);
}

export const killLeaders: Fault = async (rig) => {
  for (let kill = 0; kill < rig.scale.kills; kill++) {
    const leaders = await Promise.all([rig.leader(), rig.leader([rig.engine])]);
    await sleep(randomInt(rig.scale.faultMs));
    await Promise.all(leaders.map((leader) => leader.kill()));
  }
  await rig.leader();
  return 2 * rig.scale.kills;
};

export const freezeLeader: Fault = async (rig) => {
  const leader = await rig.leader();
  const { exited } = leader;
  leader.signal("SIGSTOP");
  await rig.leader(rig.controllers.filter((other) => other !== leader));
  await sleep(randomInt(rig.scale.faultMs));
  leader.signal("SIGCONT");
  await exited;
  return 1;
};

export const restartApiServer: Fault = async ({ lab }) => {
  const server = lab.daemons.apiServers[1];
  await server.kill();
  server.start();
  const probe = new AdminClient(lab.address.apiServers[1], lab.address.adminToken);
  await server.ready(() => probe.isReady()).finally(() => probe.close());
  return 1;
};

/** Keeps the watches away until etcd has forgotten where they were. Counts the lists that must follow. */
export const compactEtcd: Fault = async ({ lab, relays: { api }, scale }) => {
  const compact = async () => {
    await sleep(scale.faultMs / 2);
    const { header } = await callEtcd(lab, "range", { key: btoa("any") });
    // The other API server must be past this revision, or it would lose its place too.
    await sleep(scale.faultMs / 2);
    await callEtcd(lab, "compaction", { revision: header.revision });
  };
  api.watches.forEach(hangUp);
  await api.spoil(compact(), hangUp, ({ isWatch }) => isWatch);
  const isList = ({ request }: Exchange) => request.url.includes("limit=");
  return api.spoil(sleep(scale.faultMs), (list) => list.forward(), isList);
};

/** Only every other watch, so that the caches disagree with each other. */
export const silenceWatches: Fault = async ({ relays: { api }, scale }) => {
  const parity = randomInt(2);
  const silent = await eventually(
    () => api.watches.length > 1 && api.watches.filter((_, index) => index % 2 === parity),
  );
  for (const watch of silent) watch.silence();
  const endMs = Date.now() + scale.silenceMs;
  const isOver = () => Date.now() > endMs || !silent.some((watch) => api.open.has(watch));
  await eventually(isOver, { timeoutMs: 2 * scale.silenceMs + 60_000 });
  const overlooked = silent.filter((watch) => api.open.has(watch));
  if (overlooked.length > 0 && scale.silenceMs > 50_000)
    throw new Error("A watch was silent for longer than the stated limit.");
  overlooked.forEach(hangUp);
  return silent.length;
};

/** Half of all requests fail, some of them after the write has been stored. */
export const storm: Fault = ({ relays: { api }, scale }) => {
  const failures = [
    (exchange: Exchange) => refuse(exchange, 429, { "retry-after": "1" }),
    (exchange: Exchange) => refuse(exchange, 429, { "retry-after": "2" }),
    (exchange: Exchange) => refuse(exchange, 500),
    (exchange: Exchange) => (exchange.isWatch ? exchange.hangUp() : exchange.forward(() => refuse(exchange, 500))),
  ];
  const fail = (exchange: Exchange) => failures[randomInt(failures.length)](exchange);
  return api.spoil(sleep(3 * scale.faultMs), fail, () => randomInt(2));
};

/** A drain that counted from when its write was planned would be over before the traffic had moved. */
export const delayRouteWrites: Fault = ({ relays: { api }, scale }) => {
  const isRouteWrite = ({ request }: Exchange) => request.method === "PATCH" && /services|ingresses/.test(request.url);
  const delay = (write: Exchange) => setTimeout(() => write.forward(), 1.5 * scale.propagationDelayMs);
  return api.spoil(sleep(4 * scale.propagationDelayMs), delay, isRouteWrite);
};

/** The tokens never work again, and new ones reach their files only after a while. */
export const expireTokens: Fault = async (rig) => {
  const expired = rig.tokens.map((token) => `Bearer ${token}`);
  let refused = 0;
  rig.relays.api.interferences.add(
    (exchange) => expired.includes(exchange.request.headers.authorization) && (refuse(exchange, 401), ++refused),
  );
  await sleep(rig.scale.faultMs);
  await eventually(() => refused);
  await rig.rotateTokens();
  return refused;
};

export const prometheusDown: Fault = ({ relays, scale }) => relays.prometheus.spoil(sleep(scale.faultMs), hangUp);

/** Some answers come within the metrics' 2 s, and some after. */
export const prometheusSlow: Fault = ({ relays, scale }) =>
  relays.prometheus.spoil(sleep(scale.faultMs), (query) => setTimeout(() => query.forward(), randomInt(1000, 4000)));

const vector = (result: unknown) => JSON.stringify({ status: "success", data: { resultType: "vector", result } });
const GARBAGE = [
  "<html>It works!</html>",
  "",
  "null",
  vector([{ metric: {}, value: [1, "1"] }]).slice(0, -3),
  vector([]),
  vector([{ metric: {}, value: [1, "NaN"] }]),
  vector([{ metric: {}, value: [1, "fine"] }]),
  vector([{ metric: {}, value: [1, ""] }]),
  vector([{ metric: {}, value: [1, null] }]),
  vector([{ metric: {} }]),
  vector([null]),
  vector("1"),
  JSON.stringify({ status: "error", error: "overloaded", data: { resultType: "scalar", result: [1, "1"] } }),
];

export const prometheusGarbage: Fault = ({ relays, scale }) => {
  let next = randomInt(GARBAGE.length);
  return relays.prometheus.spoil(sleep(scale.faultMs), (query) => query.answer(200, GARBAGE[next++ % GARBAGE.length]));
};

export const gitDown: Fault = async ({ ns, scale }, { repositoryLink }) => {
  const complaints = async () =>
    (await ns.list("Application")).filter(({ status }) =>
      JSON.stringify(status.conditions ?? []).includes(repositoryLink),
    );
  renameSync(repositoryLink, `${repositoryLink}.away`);
  try {
    await sleep(scale.faultMs);
    return await eventually(async () => (await complaints()).length);
  } finally {
    renameSync(`${repositoryLink}.away`, repositoryLink);
  }
};

export const destinationGone: Fault = ({ relays: { destination }, scale }) => {
  destination.open.forEach(hangUp);
  return destination.spoil(sleep(2 * scale.faultMs), hangUp);
};
