// Installs and builds whatever is missing or out of date. `node scripts/prepare.mjs kit` builds only that part.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "./run.mjs";

const EVERY_BUILD = ["package.json", "package-lock.json", "tsconfig.json", "scripts/build.mjs"];
const SNIPPETS = ["kit/agent.ts", "livekit-node/tracing.ts"];
const BUILDS = [
  {
    part: "cli",
    output: "dist/cli",
    inputs: ["caller", "cli", "collector", "db", "kit", "lib", "pipeline", "runtime", "server"],
  },
  { part: "page", output: "dist/page", inputs: ["kit", "pipeline"] },
  { part: "kit", output: "kit/dist", inputs: ["kit"] },
  {
    part: "dashboard",
    output: "dist/dashboard",
    inputs: [
      "app",
      "components",
      "kit/convention.ts",
      "lib",
      "next.config.ts",
      "instrumentation-client.ts",
      ...SNIPPETS.map((file) => `interop/${file}`),
    ],
  },
];

/** @param {string} path @returns {string[]} */
function filesAt(path) {
  if (/(^|[\\/])(dist|node_modules)$|\.test\.ts$/.test(path)) return [];
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesAt(join(path, name)));
}

/**
 * Does the work unless the stamp shows that it was last done from the same inputs.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => void} work
 */
function ifStale(stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const file of inputs.flatMap(filesAt)) hash.update(file).update(readFileSync(join(ROOT, file)));
  const digest = hash.digest("hex");
  if (existsSync(join(ROOT, stamp)) && readFileSync(join(ROOT, stamp), "utf8") === digest) return;
  work();
  writeFileSync(join(ROOT, stamp), digest);
}

/** npm keeps its own record of what it installed, which also covers an install done by hand. */
function isInstalled() {
  /** @param {string} file @returns {Record<string, { version?: string; optional?: boolean; devOptional?: boolean }>} */
  const packagesIn = (file) => JSON.parse(readFileSync(join(ROOT, file), "utf8")).packages;
  if (!existsSync(join(ROOT, "node_modules/.package-lock.json"))) return false;
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) =>
      !path.includes("node_modules/") || optional || (path in installed && installed[path]?.version === version),
  );
}

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Turnscope needs Node 20.19 or later, and this is ${process.versions.node}.`);
  process.exit(2);
}
if (!isInstalled()) {
  console.log("Installing dependencies…");
  run("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"]);
}
const wanted = process.argv.slice(2);
for (const { part, output, inputs } of BUILDS) {
  if (wanted.length > 0 && !wanted.includes(part)) continue;
  ifStale(`${output}/.built-from`, [...EVERY_BUILD, ...inputs], () => {
    console.log(`Building the ${part}…`);
    run(process.execPath, ["scripts/build.mjs", part]);
  });
}
