/** Stands in for the AWS Load Balancer Controller, the ALB that it programs, and the ELBv2 API, for one namespace. */
import { matchesSelector } from "../../src/api/selector.ts";
import type { Reply, Request } from "../lab/http.ts";
import { albWeights } from "../lab/manifests.ts";
import type { Scenario } from "../lab/scenario.ts";

const LAG_MS = 400;
const PAGE_SIZE = 10;
const MAX_TAGGED_ARNS = 20;
/** Other people's balancers, groups and rules, which push ours past the first page. */
const STRANGERS = Array.from({ length: 23 }, (_, index) => `stranger-${index}`);

const arn = (kind: string, name: string): string =>
  `arn:aws:elasticloadbalancing:us-east-1:123456789012:${kind}/${name}/0123`;
export const groupArn = (service: string): string => arn("targetgroup", service);

export class Aws {
  /** What is named here stops catching up: "listener", or a Service for its target group. */
  readonly stalled = new Set<string>();
  /** Pods with this image fail the balancer's health checks, though they are ready. */
  unhealthyImage?: string;
  /** One call in so many is throttled. */
  throttleEvery = 7;
  throttled = 0;
  /** Each moment in which the balancer would have failed a request. */
  readonly outages = new Set<string>();
  /** What the listener serves, by Service. */
  weights: Record<string, number> = {};

  readonly #namespace: string;
  readonly #objects = new Map<string, any>();
  /** For each Service's group, when each address was registered. */
  readonly #groups = new Map<string, Map<string, number>>();
  readonly #history: { atMs: number; weights: Record<string, number>; members: Map<string, string[]> }[] = [];
  #calls = 0;

  static async start(ns: Scenario): Promise<Aws & { url: string }> {
    const aws = new Aws(ns.namespace);
    for (const kind of ["Ingress", "Service", "Pod"]) {
      const keep = (object: any, deleted: boolean): void => {
        const key = `${kind}/${object.metadata.name}`;
        if (deleted) aws.#objects.delete(key);
        else aws.#objects.set(key, object);
      };
      ns.defer(await ns.lab.cluster.follow(kind, { namespace: ns.namespace }, keep));
    }
    const timer = setInterval(() => aws.#tick(), 50);
    ns.defer(() => clearInterval(timer));
    return Object.assign(aws, { url: (await ns.mock((request) => aws.#answer(request))).url });
  }

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  /** The images of the pods that a Service's group sends requests to. */
  serving(service: string): string[] {
    return this.#targets(service).flatMap(({ state, pod }) =>
      state === "healthy" ? (pod?.spec.containers[0].image ?? "gone") : [],
    );
  }

  #all(kind: string): any[] {
    return [...this.#objects].flatMap(([key, object]) => (key.startsWith(`${kind}/`) ? object : []));
  }

  #tick(): void {
    const nowMs = Date.now();
    // A terminating pod is not a ready endpoint, so it is deregistered while it drains.
    const ready = this.#all("Pod").filter(
      ({ metadata, status }) =>
        !metadata.deletionTimestamp &&
        status.conditions?.some((it: any) => it.type === "Ready" && it.status === "True"),
    );
    const selectedBy = ({ spec }: any): string[] =>
      ready
        .filter((pod) => matchesSelector({ matchLabels: spec.selector }, pod.metadata.labels))
        .map((pod) => pod.status.podIP);
    const [ingress] = this.#all("Ingress");
    this.#history.push({
      atMs: nowMs,
      weights: ingress?.metadata.annotations?.["alb.ingress.kubernetes.io/actions.web-stable"]
        ? albWeights(ingress)
        : {},
      members: new Map(this.#all("Service").map((service) => [service.metadata.name, selectedBy(service)])),
    });
    while ((this.#history[1]?.atMs ?? nowMs) < nowMs - LAG_MS) this.#history.shift();

    const known = this.#history[0]!;
    if (!this.stalled.has("listener")) this.weights = known.weights;
    for (const [service, addresses] of known.members) {
      const before = this.#groups.get(service);
      if (!this.stalled.has(service))
        this.#groups.set(service, new Map(addresses.map((address) => [address, before?.get(address) ?? nowMs])));
    }
    for (const [service, weight] of Object.entries(this.weights)) {
      const serving = this.serving(service);
      if (weight > 0 && serving.length === 0) this.outages.add(`${service} has weight ${weight} and no healthy target`);
      if (weight > 0 && serving.includes("gone"))
        this.outages.add(`${service} has weight ${weight} and a deleted target`);
    }
  }

  #targets(service: string) {
    return [...(this.#groups.get(service) ?? [])].map(([address, registeredAtMs]) => {
      const pod = this.#all("Pod").find(({ status }) => status.podIP === address);
      const verdict = pod && pod.spec.containers[0].image === this.unhealthyImage ? "unhealthy" : "healthy";
      return { address, pod, state: Date.now() < registeredAtMs + LAG_MS ? "initial" : verdict };
    });
  }

  #answer({ body }: Request): Reply {
    const form = new URLSearchParams(body);
    if (++this.#calls % this.throttleEvery === 0) {
      this.throttled++;
      return failure("Throttling", "Rate exceeded");
    }
    const action = form.get("Action");
    const reply = (result: object): Reply => ({
      body: xml({ [`${action}Response`]: { [`${action}Result`]: result } }),
    });
    const page = (name: string, items: object[]): Reply => {
      const end = Number(form.get("Marker")) + PAGE_SIZE;
      return reply({ [name]: items.slice(end - PAGE_SIZE, end), NextMarker: end < items.length ? end : undefined });
    };
    const forward = (weights: Record<string, number>) => ({
      Actions: [
        {
          Type: "forward",
          ForwardConfig: {
            TargetGroups: Object.entries(weights).map(([service, Weight]) => ({
              TargetGroupArn: groupArn(service),
              Weight,
            })),
          },
        },
      ],
    });
    const serviceOf = (TargetGroupArn: string | null): string => TargetGroupArn?.split("/")[1] ?? "";
    switch (action) {
      case "DescribeLoadBalancers":
        return page(
          "LoadBalancers",
          [...STRANGERS, "web"].map((name) => ({
            LoadBalancerName: name,
            LoadBalancerArn: arn("loadbalancer/app", name),
            DNSName: `${name}.${this.#namespace}.lab.test`,
          })),
        );
      case "DescribeTargetGroups":
        return page(
          "TargetGroups",
          [...STRANGERS, ...Object.keys(this.weights)].map((name) => ({
            TargetGroupName: name,
            TargetGroupArn: groupArn(name),
            TargetType: "ip",
          })),
        );
      case "DescribeTags": {
        const arns = [...form].flatMap(([key, value]) => (key.startsWith("ResourceArns.") ? value : []));
        if (arns.length > MAX_TAGGED_ARNS) return failure("ValidationError", "Too many resources");
        const tag = (each: string) => ({
          Key: "ingress.k8s.aws/resource",
          Value: `${this.#namespace}/web-${serviceOf(each)}:80`,
        });
        return reply({ TagDescriptions: arns.map((ResourceArn) => ({ ResourceArn, Tags: [tag(ResourceArn)] })) });
      }
      case "DescribeListeners":
        return page("Listeners", [{ ListenerArn: arn("listener/app", "web") }]);
      case "DescribeRules":
        return page("Rules", [...STRANGERS.map((name) => forward({ [name]: 1 })), forward(this.weights)]);
      case "DescribeTargetHealth":
        return reply({
          TargetHealthDescriptions: this.#targets(serviceOf(form.get("TargetGroupArn"))).map(({ address, state }) => ({
            Target: { Id: address, Port: 80 },
            TargetHealth: { State: state },
          })),
        });
      default:
        return failure("InvalidAction", `${action} is not valid`);
    }
  }
}

function failure(Code: string, Message: string): Reply {
  return { status: 400, body: xml({ ErrorResponse: { Error: { Type: "Sender", Code, Message } } }) };
}

/** AWS's query protocol, in which a list is a run of `member` elements. */
function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((member) => xml({ member })).join("");
  if (typeof value !== "object" || value === null) return String(value);
  return Object.entries(value)
    .map(([name, content]) => (content === undefined ? "" : `<${name}>${xml(content)}</${name}>`))
    .join("");
}
