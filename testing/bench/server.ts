// Usage: npm run bench [-- NAME…]
import { cleanUp } from "../command";
import { dashboards } from "./dashboards";
import { growth } from "./growth";
import { ingest } from "./ingest";
import { live } from "./live";
import { overload } from "./overload";
import { queries } from "./queries";

const BENCHMARKS = new Map(Object.entries({ ingest, overload, queries, dashboards, growth, live }));
const names = process.argv.length > 2 ? process.argv.slice(2) : [...BENCHMARKS.keys()];

for (const name of names) {
  const benchmark = BENCHMARKS.get(name);
  if (!benchmark) throw new Error(`There is no benchmark "${name}". Choose from ${[...BENCHMARKS.keys()].join(", ")}.`);
  console.log(name);
  await benchmark().finally(cleanUp);
}
