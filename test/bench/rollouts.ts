/**
 * `npm run bench`: one workload, on a fresh lab for each run of each controller. See docs/performance.md.
 *
 *   --workload W   main, shapes or resident
 *   --rollouts N   how many (300)
 *   --runs N       the table gives the median (3)
 *   --sluice ARGS  a column for Sluice with these flags; may be repeated
 *   --peer ARGS    a column for $ARGO_ROLLOUTS_CONTROLLER, under $ARGO_ROLLOUTS_CRDS; may be repeated
 *   --no-floor     with main, leave out the column for the same writes with no controller
 *   --requests     with main, also list the controller's requests for each release. The audit log slows the API server
 */
import { parseArgs } from "node:util";
import { peerController } from "../lab/peer.ts";
import { argoRollouts, sluice } from "./contender.ts";
import { floorWorkload } from "./floor-workload.ts";
import { mainWorkload } from "./main-workload.ts";
import { median } from "./measure.ts";
import { residentWorkload } from "./resident-workload.ts";
import { shapesWorkload } from "./shapes-workload.ts";

const { values: options } = parseArgs({
  allowNegative: true,
  options: {
    workload: { type: "string", default: "main" },
    rollouts: { type: "string", default: "300" },
    runs: { type: "string", default: "3" },
    sluice: { type: "string", multiple: true, default: ["--propagation-delay=0s", "--propagation-delay=5s"] },
    peer: {
      type: "string",
      multiple: true,
      default: peerController ? ["--qps=2000 --burst=4000 --rollout-threads=50"] : [],
    },
    floor: { type: "boolean", default: true },
    requests: { type: "boolean", default: false },
  },
});
const workloads = { main: mainWorkload, shapes: shapesWorkload, resident: residentWorkload };
const workload = workloads[options.workload];
if (!workload) throw new Error("--workload takes main, shapes or resident");
const count = Number(options.rollouts);
const contenders = [...options.sluice.filter(Boolean).map(sluice), ...options.peer.filter(Boolean).map(argoRollouts)];
const columns = contenders.map((each) => ({ title: each.title, run: () => workload(each, count, options.requests) }));
if (options.floor && workload === mainWorkload) columns.unshift(await floorWorkload(count));
const rounded = (figure?: number) => (figure === undefined ? "" : Number(figure.toPrecision(3)));

const results = columns.map(() => []);
for (let round = 1; round <= Number(options.runs); round++) {
  for (const [index, { title, run }] of columns.entries()) {
    const figures = await run();
    console.error(`${title}, run ${round}: ${Object.values(figures).map(rounded).join(" ")}`);
    results[index].push(figures);
  }
}

const row = (cells: unknown[]) => console.log(`| ${cells.join(" | ")} |`);
row([`${count} Rollouts`, ...columns.map(({ title }) => title)]);
row(["---", ...columns.map(() => "---:")]);
for (const name of new Set(results.toReversed().flatMap(([figures]) => Object.keys(figures)))) {
  row([name, ...results.map((runs) => rounded(runs[0][name] && median(runs.map((figures) => figures[name]))))]);
}
process.exit();
