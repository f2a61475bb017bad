/** Random Rollouts, and random things that happen to them. */
import * as fc from "fast-check";

const maybe = <T>(value: fc.Arbitrary<T>, oneIn = 3) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary: value, weight: 1 });
const weighted = <T>(...choices: [number, fc.Arbitrary<T>][]) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const upTo = (max: number, min = 0) => fc.integer({ min, max });
const analysis = (templateName: string) => fc.constant({ templates: [{ templateName }] });

const plainStep = weighted<object>(
  [5, fc.record({ setWeight: fc.oneof(upTo(100), fc.constantFrom(10, 50, 100)) })],
  [2, fc.constant({ pause: {} })],
  [1, fc.record({ pause: fc.record({ duration: upTo(20) }) })],
  [2, fc.record({ analysis: analysis("check") })],
  [1, fc.constant({ experiment: { duration: "1m", templates: [{ name: "baseline", specRef: "stable" }] } })],
);
const routedStep = weighted<object>(
  [12, plainStep],
  [1, fc.record({ setCanaryScale: fc.oneof(fc.record({ replicas: upTo(3) }), fc.record({ weight: upTo(100) })) })],
  [1, fc.constant({ setCanaryScale: { matchTrafficWeight: true } })],
  [1, fc.constant({ setHeaderRoute: { name: "beta", match: [{ headerName: "beta", headerValue: { exact: "1" } }] } })],
  [1, fc.constant({ experiment: { duration: "1m", templates: [{ name: "trial", specRef: "canary", weight: 0 }] } })],
);

const canaryOptions = {
  analysis: maybe(analysis("watch")),
  replicaProgressThreshold: maybe(fc.record({ type: fc.constant("Percent"), value: upTo(100, 50) }), 8),
  canaryMetadata: maybe(fc.constant({ labels: { role: "canary" } }), 6),
  stableMetadata: maybe(fc.constant({ labels: { role: "stable" } }), 6),
};
const delays = {
  scaleDownDelaySeconds: maybe(fc.constantFrom(0, 2, 60)),
  scaleDownDelayRevisionLimit: maybe(upTo(2), 4),
  abortScaleDownDelaySeconds: maybe(fc.constantFrom(0, 1, 60)),
};

const strategy = weighted<{ kind: string; options: object }>(
  [
    2,
    fc.record({
      kind: fc.constant("counted"),
      options: fc.record({
        ...canaryOptions,
        steps: fc.array(plainStep, { maxLength: 5 }),
        maxSurge: maybe(fc.constantFrom(0, 1, "50%", "100%")),
        maxUnavailable: maybe(fc.constantFrom(1, "50%")),
      }),
    }),
  ],
  [
    6,
    fc.record({
      kind: fc.constantFrom("istioHosts", "istioSubsets", "alb", "pingPong"),
      options: fc
        .record({
          ...canaryOptions,
          ...delays,
          steps: fc.array(routedStep, { maxLength: 6 }),
          dynamicStableScale: fc.boolean(),
          minPodsPerReplicaSet: maybe(upTo(3), 6),
        })
        .map((options) => (options.dynamicStableScale ? { ...options, scaleDownDelaySeconds: undefined } : options)),
    }),
  ],
  [
    2,
    fc.record({
      kind: fc.constant("blueGreen"),
      options: fc.record({
        ...delays,
        previewReplicaCount: maybe(upTo(2, 1)),
        autoPromotionEnabled: maybe(fc.boolean(), 2),
        autoPromotionSeconds: maybe(upTo(10)),
        prePromotionAnalysis: maybe(analysis("check")),
        postPromotionAnalysis: maybe(analysis("check")),
        activeMetadata: maybe(fc.constant({ labels: { role: "active" } }), 6),
      }),
    }),
  ],
);

const named = <Kind extends string>(kind: Kind) => fc.constant({ kind });

const event = weighted(
  [5, fc.record({ kind: fc.constant("release"), image: fc.constantFrom("v2", "v3", "v1", "v4", "never-ready") })],
  [5, named("promote")],
  [3, named("abort")],
  [2, named("retry")],
  [1, named("promoteFull")],
  [1, fc.record({ kind: fc.constant("pause"), paused: fc.boolean() })],
  [1, named("restart")],
  [2, fc.record({ kind: fc.constant("scale"), replicas: upTo(12) })],
  [2, fc.record({ kind: fc.constant("losePod"), index: upTo(20) })],
  [1, named("breakStable")],
  [1, named("resetRoute")],
  [
    4,
    fc.record({
      kind: fc.constant("verdict"),
      phase: fc.constantFrom("Successful", "Successful", "Failed", "Inconclusive"),
    }),
  ],
  [4, named("nothing")],
) as fc.Arbitrary<Event>;

export type Event =
  | { kind: "release"; image: string }
  | { kind: "pause"; paused: boolean }
  | { kind: "scale"; replicas: number }
  | { kind: "losePod"; index: number }
  | { kind: "verdict"; phase: string }
  | { kind: "promote" | "promoteFull" | "abort" | "retry" | "restart" | "breakStable" | "resetRoute" | "nothing" };

/** One turn of everything else, and then of the controller. */
const anyTick = fc.record({
  waitMs: fc.constantFrom(0, 5000, 100, 1000, 3000, 5000, 40_000),
  podsStarted: fc.constantFrom(99, 99, 0, 1, 2),
  /** The watch that delivers nothing in this turn. */
  lagging: maybe(fc.constantFrom("rollouts", "replicasets", "analysisruns"), 4),
  isRouterSlow: maybe(fc.constant(true), 4),
  isBacklogged: maybe(fc.constant(true), 2),
  /** What happens at the controller's nth write of this turn. */
  fault: maybe(
    fc.record({ kind: fc.constantFrom("crash", "refusal", "lostReply", "slowWrite", "abort"), atWrite: upTo(4) }),
    4,
  ),
});

export const history = fc.record({
  strategy,
  settings: fc.record({
    replicas: fc.oneof(upTo(10, 1), fc.constantFrom(1, 4)),
    rollbackWindow: maybe(fc.constant({ revisions: 2 }), 6),
    progressDeadlineAbort: maybe(fc.constant(true), 6),
    progressDeadlineSeconds: maybe(fc.constant(30)),
  }),
  /** The router can say what it serves, and may then take any time to serve it. */
  hasVerifier: maybe(fc.constant(true), 4),
  turns: fc.array(fc.record({ event, ticks: fc.array(anyTick, { maxLength: 4, size: "max" }) }), {
    maxLength: 12,
    size: "max",
  }),
  /** How the first deploy begins. It ends calmly, before the turns. */
  firstTicks: fc.array(anyTick, { maxLength: 3, size: "max" }),
});

export type History = typeof history extends fc.Arbitrary<infer T> ? T : never;
export type Tick = History["turns"][number]["ticks"][number];

/** For histories that are written out: a turn in which every pod starts, unless `more` says otherwise. */
export const tick = (waitMs, more) => ({ waitMs, podsStarted: 99, ...more });
