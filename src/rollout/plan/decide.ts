/** Takes a release as far as what is observed allows, one transition at a time. */
import type { Notice } from "../../api/write.ts";
import { dropStaleRun, obeyVerdicts, recordRunPhase } from "./analysis-runs.ts";
import { abortAtDeadline, avoidCollision, fastForward, obeyAbort, promote, settle, startRevision } from "./commands.ts";
import { passGate } from "./gate/gate.ts";
import type { Grant } from "./gate/intent.ts";
import { type Lane, observeLanes } from "./gate/lanes.ts";
import { followPlugins } from "./plugin-step.ts";
import type { Transition } from "./progress.ts";
import { isUnderway, observeRelease, type Release } from "./release.ts";
import { finishRestart } from "./restart.ts";
import { blueGreenStrategy } from "./strategies/blue-green.ts";
import { canaryStrategy } from "./strategies/canary.ts";
import type { Standstill, Strategy } from "./strategies/strategy.ts";

/** Where a release stands once no further decision follows from the snapshot. Status is written from this. */
export interface Standing {
  readonly release: Release;
  readonly lanes: readonly Lane[];
  readonly grant: Grant;
  readonly standstill: Standstill;
}

export interface Decisions {
  readonly standing: Standing;
  readonly notices: readonly Notice[];
}

type Rule = (release: Release) => Transition | undefined;

/** In order of precedence. */
const rules: readonly Rule[] = [
  avoidCollision,
  startRevision,
  settle,
  obeyAbort,
  (release) => (!release.stable && release.desired.object ? promote(release, "Initial deploy") : undefined),
  (release) => (isUnderway(release) && strategyOf(release).shortcut(release) ? fastForward(release) : undefined),
  dropStaleRun,
  recordRunPhase,
  obeyVerdicts,
  followPlugins,
  abortAtDeadline,
  finishRestart,
];

/** All that is heeded while the spec is invalid. */
const abortRules: readonly Rule[] = [obeyAbort, recordRunPhase, obeyVerdicts];

/** Several for each of the most steps that a Rollout may have. A cycle must fail this Rollout, not hang the process. */
const mostTransitions = 10_000;

function strategyOf({ spec: { strategy } }: Release): Strategy {
  return strategy.blueGreen ? blueGreenStrategy(strategy.blueGreen) : canaryStrategy(strategy.canary ?? {});
}

/** `lanes` are those of `release`. */
export function decide(release: Release, lanes: readonly Lane[]): Decisions {
  const advance = (standing: Standing): Transition | Standstill =>
    strategyOf(standing.release).advance(standing.release, standing.grant);
  return runUntilStill(release, rules, advance, lanes);
}

export function decideOnAbort(release: Release): Decisions {
  const whileAborted: Rule = (each) => (each.progress.abort ? followPlugins(each) : undefined);
  return runUntilStill(release, [...abortRules, whileAborted], () => ({}));
}

function runUntilStill(
  first: Release,
  applicable: readonly Rule[],
  advance: (standing: Standing) => Transition | Standstill,
  firstLanes?: readonly Lane[],
): Decisions {
  const notices: Notice[] = [];
  let release = first;
  for (let count = 0; count < mostTransitions; count++) {
    let transition = firstTransition(release, applicable);
    if (!transition) {
      // Of all decisions, only a swap of ping and pong changes how the routes read.
      const isSwapped = release.progress.stablePingPong !== first.progress.stablePingPong;
      const standing = stand(release, isSwapped ? undefined : firstLanes);
      const next = isUnderway(release) ? advance(standing) : {};
      if (!("change" in next)) return { standing: { ...standing, standstill: next }, notices };
      transition = next;
    }
    notices.push(...(transition.notices ?? []));
    const progress = { ...release.progress, ...transition.change };
    release = observeRelease({ ...release, progress }, release.digest, release.nowMs);
  }
  throw new Error("the planner's decisions do not settle");
}

function firstTransition(release: Release, applicable: readonly Rule[]): Transition | undefined {
  for (const rule of applicable) {
    const transition = rule(release);
    if (transition) return transition;
  }
  return undefined;
}

function stand(release: Release, lanes: readonly Lane[] = observeLanes(release).lanes): Standing {
  return { release, lanes, grant: passGate(release, lanes, strategyOf(release).intend(release)), standstill: {} };
}
