import type { AnalysisRunStatus, MetricResult } from "../../api/analysis.ts";
import { sameJson } from "../../api/json.ts";

/**
 * Whether `next` only adds successful measurements to a run that goes on. Nothing waits to act on those, and a
 * successor that lacks them takes them again.
 */
export function isRoutine(stored: AnalysisRunStatus | undefined, next: AnalysisRunStatus): boolean {
  return stored?.phase === "Running" && sameJson(essentials(stored), essentials(next));
}

function essentials(status: AnalysisRunStatus): object {
  return { ...status, metricResults: status.metricResults?.map(withoutSuccesses) };
}

function withoutSuccesses(result: MetricResult): object {
  if (result.measurements?.at(-1)?.phase !== "Successful") return result;
  return { ...result, count: undefined, successful: undefined, consecutiveSuccess: undefined, measurements: undefined };
}
