/** A list of weighted backends, which is how most routers split traffic. */
import type { ExperimentDestination, Reading, Route, Scope } from "./router.ts";

export interface Backend {
  readonly weight?: number;
}

/** How one router spells its backends. */
export interface BackendFormat<B extends Backend> {
  /** The Service that a backend leads to. */
  serviceOf(backend: B): string | undefined;
  /** For backends that tell the sides apart by something other than their Service. */
  sideOf?(backend: B): Side | undefined;
  describe?(side: Side): string | undefined;
  /** What a backend without a weight counts as. Default 0. */
  readonly defaultWeight?: number;
  /** Absent when the router takes no experiments, whose share it then gives to stable. */
  forExperiment?(experiment: ExperimentDestination, canary: B): B;
}

export const sides = ["stable", "canary"] as const;
export type Side = (typeof sides)[number];
type Role = Side | "experiment" | "foreign";

/**
 * Backends that are not the Rollout's keep their place and their weight. That weight comes out of stable's,
 * and is read back as stable's, so that a route reads as it was written.
 */
export class Split<B extends Backend> {
  readonly backends: readonly B[];
  readonly #format: BackendFormat<B>;
  readonly #scope: Scope;
  readonly #roles: ReadonlyMap<B, Role>;

  constructor(backends: readonly B[], format: BackendFormat<B>, scope: Scope) {
    this.backends = backends;
    this.#format = format;
    this.#scope = scope;
    this.#roles = new Map(backends.map((backend) => [backend, roleIn(scope, format, backend)]));
  }

  backendOf(side: Side): B | undefined {
    return this.backends.find((backend) => this.#roleOf(backend) === side);
  }

  /** What the list lacks in order to split traffic, in words. */
  get missing(): string | undefined {
    const side = sides.find((each) => !this.backendOf(each));
    return side && (this.#format.describe?.(side) ?? `the ${side} Service "${this.#scope[`${side}Service`]}"`);
  }

  /** Weights are relative. A share that is not whole is rounded up, so that a little traffic never reads as none. */
  read(): Required<Pick<Reading, "weights" | "experiments">> {
    const { totalWeight } = this.#scope;
    const [stable, canary] = [this.#sum("stable"), this.#sum("canary")];
    const own = stable + canary + this.#sum("experiment");
    const foreign = Math.min(this.#sum("foreign"), stable === 0 && own <= totalWeight ? totalWeight - own : Infinity);
    const share = (weight: number): number => weight && Math.ceil((weight * totalWeight) / (own + foreign));
    return {
      weights: { stable: share(stable + foreign), canary: share(canary) },
      experiments: this.backends
        .filter((backend) => this.#roleOf(backend) === "experiment" && this.#weightOf(backend) > 0)
        .flatMap((backend) => this.#format.serviceOf(backend) ?? []),
    };
  }

  /** The backends that serve `route`. */
  reweigh(asked: Route): readonly B[] {
    const route = this.#format.forExperiment ? asked : withoutExperiments(asked, this.#scope);
    if (this.#serves(route)) return this.backends;
    const experiments = new Map(route.experiments.map((experiment) => [experiment.service, experiment]));
    const weights = {
      stable: Math.max(0, route.stable.weight - this.#sum("foreign", route)),
      canary: route.canary.weight,
    };
    const kept = this.backends.flatMap((backend) => {
      const role = this.#roleOf(backend, route);
      if (role === "foreign") return backend;
      if (role !== "experiment") return this.#weighted(backend, this.#partOf(weights[role], backend, role));
      const service = this.#format.serviceOf(backend) ?? "";
      const wanted = experiments.get(service);
      experiments.delete(service);
      return wanted ? this.#weighted(backend, wanted.weight) : [];
    });
    const canary = this.backendOf("canary");
    const added = [...experiments.values()].flatMap(
      (wanted) => (canary && this.#format.forExperiment?.(wanted, canary)) ?? [],
    );
    return [...kept, ...added];
  }

  /** A side that is listed several times, as for two ports, divides its weight evenly. */
  #partOf(weight: number, backend: B, side: Side): number {
    const peers = this.backends.filter((each) => this.#roleOf(each) === side);
    return Math.floor(weight / peers.length) + Number(peers.indexOf(backend) < weight % peers.length);
  }

  #serves(route: Route): boolean {
    if (route.experiments.length > 0 || this.backends.some((backend) => this.#roleOf(backend) === "experiment"))
      return false;
    const { stable, canary } = this.read().weights;
    return stable === route.stable.weight && canary === route.canary.weight;
  }

  #roleOf(backend: B, route?: Route): Role {
    const role = this.#roles.get(backend) ?? "foreign";
    const isWanted =
      role === "foreign" && route?.experiments.some(({ service }) => service === this.#format.serviceOf(backend));
    return isWanted ? "experiment" : role;
  }

  #weightOf({ weight }: B): number {
    return Math.max(0, Number(weight ?? this.#format.defaultWeight) || 0);
  }

  #weighted(backend: B, weight: number): B {
    return this.#weightOf(backend) === weight ? backend : { ...backend, weight };
  }

  #sum(role: Role, route?: Route): number {
    return this.backends.reduce(
      (sum, backend) => sum + (this.#roleOf(backend, route) === role ? this.#weightOf(backend) : 0),
      0,
    );
  }
}

function roleIn<B extends Backend>(scope: Scope, format: BackendFormat<B>, backend: B): Role {
  const side = format.sideOf?.(backend);
  if (side) return side;
  const service = format.serviceOf(backend);
  if (service === undefined) return "foreign";
  if (service === scope.canaryService) return "canary";
  if (service === scope.stableService) return "stable";
  return scope.experimentServices.includes(service) ? "experiment" : "foreign";
}

function withoutExperiments(route: Route, { totalWeight }: Scope): Route {
  return { ...route, stable: { weight: totalWeight - route.canary.weight }, experiments: [] };
}

/** For routers that write the whole list: the canary, the experiments and stable, in that order. */
export function weightedServices(
  route: Route,
  { canaryService = "", stableService = "" }: Scope,
): { service: string; weight: number }[] {
  return [
    { service: canaryService, weight: route.canary.weight },
    ...route.experiments.map(({ service, weight }) => ({ service, weight })),
    { service: stableService, weight: route.stable.weight },
  ];
}
