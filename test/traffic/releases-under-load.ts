/**
 * Takes one controller through every release under load, and prints a line of JSON for each. It needs a network in
 * which every pod's address is local. Arguments: "Sluice" or "Argo Rollouts", then a pattern to choose releases by.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { startController } from "../lab/controller.ts";
import { freePort } from "../lab/http.ts";
import { blueGreen, podTemplate, routedCanary } from "../lab/manifests.ts";
import { keepAwake, peerCrds, startPeer } from "../lab/peer.ts";
import { Scenario } from "../lab/scenario.ts";
import { startLab } from "../lab/start.ts";
import {
  DRAIN_SECONDS,
  POD_PORT,
  type Provider,
  START_SECONDS,
  serveLateApi,
  servePods,
  startTraefik,
} from "./data-plane.ts";
import { ask, Load } from "./load.ts";

const REPLICAS = 4;
const AT_ONCE = 6;
const SAMPLE = 200;
const patience = { timeoutMs: 180_000 };

interface Run {
  readonly ns: Scenario;
  /** Waits for the pause at `weight`, and measures the split there. */
  pausedAt(weight: 25 | 75, image: string): Promise<void>;
}

/** Each starts with web:v2 paused at 75%, and returns the image that is to be left. */
const canaryEndings: Record<string, (run: Run) => Promise<string>> = {
  async promotion({ ns }) {
    await ns.promote();
    return "web:v2";
  },
  async abort({ ns }) {
    await ns.abort();
    return "web:v1";
  },
  async "newer revision"(run) {
    await run.ns.setImage("web:v3");
    await run.pausedAt(25, "web:v3");
    await run.ns.patchStatus("Rollout", "web", { promoteFull: true });
    return "web:v3";
  },
  async rollback({ ns }) {
    await ns.setImage("web:v1");
    return "web:v1";
  },
  async scaling({ ns }) {
    for (const replicas of [2 * REPLICAS, REPLICAS]) {
      await ns.patch("Rollout", "web", { spec: { replicas } });
      await ns.eventually(
        async () => (await readyImages(ns)).filter((image) => image === "web:v2").length === replicas * 0.75,
        patience,
      );
    }
    await ns.promote();
    return "web:v2";
  },
};

/** For each way into Traefik: its objects, given the Services behind it, and the Rollout's settings. */
const routers = {
  "Gateway API": {
    provider: "kubernetesgateway" as Provider,
    trafficRouting: { plugins: { "argoproj-labs/gatewayAPI": { httpRoute: "web" } } },
    objects: (backendRefs: object[], port: number) =>
      inGroup("gateway.networking.k8s.io/v1", {
        GatewayClass: { controllerName: "traefik.io/gateway-controller" },
        Gateway: { gatewayClassName: "web", listeners: [{ name: "web", protocol: "HTTP", port }] },
        HTTPRoute: { parentRefs: [{ name: "web" }], rules: [{ backendRefs }] },
      }),
  },
  TraefikService: {
    provider: "kubernetescrd" as Provider,
    trafficRouting: { traefik: { weightedTraefikServiceName: "web" } },
    objects: (services: object[]) =>
      inGroup("traefik.io/v1alpha1", {
        TraefikService: { weighted: { services } },
        IngressRoute: {
          routes: [{ kind: "Rule", match: "PathPrefix(`/`)", services: [{ kind: "TraefikService", name: "web" }] }],
        },
      }),
  },
};

interface Release {
  readonly router: keyof typeof routers;
  readonly scenario: string;
  readonly dynamicStableScale: boolean;
}

function inGroup(apiVersion: string, specs: Record<string, object>): object[] {
  return Object.entries(specs).map(([kind, spec]) => ({ apiVersion, kind, metadata: { name: "web" }, spec }));
}

/** Of the pods that are ready, or "" for one that is not or is leaving. */
async function readyImages(ns: Scenario): Promise<string[]> {
  return (await ns.list("Pod")).map(({ metadata, spec, status }) =>
    status.containerStatuses?.[0].ready && !metadata.deletionTimestamp ? spec.containers[0].image : "",
  );
}

function manifestsFor({ router, scenario, dynamicStableScale }: Release, port: number): object[] {
  const template = podTemplate();
  Object.assign(template.spec.containers[0]!, {
    readinessProbe: { tcpSocket: { port: POD_PORT }, initialDelaySeconds: START_SECONDS },
    lifecycle: { preStop: { exec: { command: ["sleep", String(DRAIN_SECONDS)] } } },
  });
  const app = { replicas: REPLICAS, spec: { template } };
  const { trafficRouting, objects } = routers[router];
  const steps = [{ setWeight: 25 }, { pause: {} }, { setWeight: 75 }, { pause: {} }];
  const [workload, weights] =
    scenario === "blue-green"
      ? [blueGreen({}, app), { "web-active": 100 }]
      : [routedCanary({ trafficRouting, steps, dynamicStableScale }, app), { "web-stable": 100, "web-canary": 0 }];
  const ports = [{ port: 80, targetPort: POD_PORT }];
  return [
    ...objects(
      Object.entries(weights).map(([name, weight]) => ({ name, port: 80, weight })),
      port,
    ),
    ...workload.map((each) => (each.kind === "Service" ? { ...each, spec: { ...each.spec, ports } } : each)),
  ];
}

async function measure(release: Release): Promise<object> {
  const ns = await Scenario.open(lab, controller);
  if (isPeer) keepAwake(controller, ns);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/`;
  await ns.deploy(manifestsFor(release, port));
  await startTraefik(ns, routers[release.router].provider, apiUrl, port);
  await sleep(DRAIN_SECONDS * 1000);
  await ns.eventually(async () => (await ask(url)).pod);

  const load = new Load(url);
  let splitError = 0;
  const run: Run = {
    ns,
    async pausedAt(weight, image) {
      await ns.untilPhase("Paused", { step: weight === 25 ? 1 : 3, ...patience });
      // The first half of these requests gives Traefik time to hear of the weight.
      const enough = load.sent + 2 * SAMPLE;
      await ns.eventually(() => load.sent >= enough);
      splitError = Math.max(splitError, Math.abs((await load.shareOf(image, SAMPLE)) - weight));
    },
  };
  await ns.setImage("web:v2");
  let last = "web:v2";
  if (release.scenario !== "blue-green") {
    await run.pausedAt(25, "web:v2");
    await ns.promote();
    await run.pausedAt(75, "web:v2");
    last = await canaryEndings[release.scenario]!(run);
  }
  await ns.eventually(async () => (await readyImages(ns)).join() === Array(REPLICAS).fill(last).join(), patience);
  await ns.eventually(async () => (await ns.get("Rollout")).status.phase !== "Progressing", patience);
  await sleep(DRAIN_SECONDS * 1000);
  const figures = await load.stop();
  await ns.close();
  return { ...release, ...figures, splitError, lastRequestMs: lastRequestMs.get(ns.namespace) };
}

const [name, pattern = ""] = process.argv.slice(2);
const isPeer = name === "Argo Rollouts";
const lab = await startLab({
  crds: isPeer ? peerCrds() : undefined,
  routers: ["gateway.networking.k8s.io", "traefik.io"],
});
const controller = isPeer
  ? await startPeer(lab, "default", ["--traefik-api-group=traefik.io", "--traefik-api-version=traefik.io/v1alpha1"])
  : await startController(lab, "default", { args: ["--propagation-delay=5s"] });
const apiUrl = await serveLateApi(lab);
const lastRequestMs = await servePods(lab);

const releases = (Object.keys(routers) as Release["router"][])
  .flatMap((router) => [
    ...Object.keys(canaryEndings).flatMap((scenario) =>
      [false, true].map((dynamicStableScale) => ({ router, scenario, dynamicStableScale })),
    ),
    { router, scenario: "blue-green", dynamicStableScale: false },
  ])
  // Argo Rollouts has no Gateway API router of its own.
  .filter(({ router, scenario }) => !isPeer || router !== "Gateway API" || scenario === "blue-green")
  .filter((release) => new RegExp(pattern).test(Object.values(release).join()));
await Promise.all(
  Array.from({ length: AT_ONCE }, async () => {
    for (let release = releases.shift(); release; release = releases.shift())
      console.log(JSON.stringify(await measure(release)));
  }),
);
await lab.stop();
process.exit();
