#!/usr/bin/env node

// Each embedded ClickHouse call holds one of libuv's threads, and the default four would stall everything else.
// The size must be set before the first asynchronous call, which is too late in an ES module.
process.env.UV_THREADPOOL_SIZE ??= "16";

const v8 = require("node:v8");
// The builder holds every live call, and by default V8 lets the heap grow to four times what is alive.
v8.setFlagsFromString("--heap-growing-percent=60");
// On two cores, the collector's helper threads cost a tenth of the builder's CPU and gain nothing.
v8.setFlagsFromString("--no-parallel-scavenge");

const entry = require("node:path").join(__dirname, "../dist/cli/main.js");
if (require("node:fs").existsSync(entry)) {
  void import(require("node:url").pathToFileURL(entry).href);
} else {
  console.error("Turnscope is not built yet. Run: npm ci && npm run build");
  process.exitCode = 2;
}
