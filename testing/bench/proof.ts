// Turnscope's figures against recordings of the calls, made in real time over real WebSockets.
// Usage: npm run proof
import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { BIN, cleanEnvironment, cleanUp, scratchFolder, serve } from "../command";
import { agreement, prove, shareWithin, tallyOf, type Pair } from "../proof";

const [LIMIT_MS, LEAST_SHARE, LEAST_TURNS] = [25, 0.99, 200];
/** The bad ones are here for their outcomes: a healthy agent has hardly any but "clean". */
const RUNS = [
  "--scenario healthy --mode all --duration 120",
  ...["eager-endpointing", "far-region", "slow-tool", "provider-outage"].map((name) => `--scenario ${name}`),
];

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

function printErrors(name: string, errorsMs: number[]) {
  const sorted = errorsMs.toSorted((a, b) => a - b);
  const sizes = errorsMs.map(Math.abs).sort((a, b) => a - b);
  const [least, most, p99] = [sorted[0], sorted.at(-1), sizes[Math.ceil(0.99 * sizes.length) - 1]].map((ms) =>
    ms.toFixed(1),
  );
  const within = percent(shareWithin(errorsMs, LIMIT_MS));
  console.log(`${name}: ${sorted.length} turns, ${within} within ${LIMIT_MS} ms; P99 ${p99}, from ${least} to ${most}`);
}

function printPairs(name: string, pairs: Pair[]) {
  console.log(`${name} (caller → Turnscope): ${percent(agreement(pairs))} of ${pairs.length} agree`, tallyOf(pairs));
}

try {
  const [server, record] = [await serve(), scratchFolder()];
  for (const [index, flags] of RUNS.entries()) {
    const command = `simulate ${flags} --calls 9 --strategy all --seed ${index + 1}`;
    console.log(command);
    const args = [BIN, ...command.split(" "), "--url", server.url, "--record", record];
    const { stderr } = await promisify(execFile)(process.execPath, args, { env: cleanEnvironment() });
    if (stderr.includes("fell behind")) console.log(stderr.trim().split("\n").at(-1));
  }
  await sleep(2000);
  const proof = prove(record, await server.allTurns());
  printErrors("Latency against the caller's recording", proof.latencyErrorsMs);
  printErrors("The agent's own gap against the recording at its end", proof.gapErrorsMs);
  console.log(`${proof.unheard} with a latency were never heard; ${proof.missing} that were heard have no latency`);
  printPairs("Outcomes", proof.outcomes);
  printPairs("Overlaps", proof.overlaps);
  if (proof.latencyErrorsMs.length < LEAST_TURNS || shareWithin(proof.latencyErrorsMs, LIMIT_MS) < LEAST_SHARE)
    process.exitCode = 1;
} finally {
  await cleanUp();
}
