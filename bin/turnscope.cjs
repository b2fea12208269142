#!/usr/bin/env node
// Each embedded ClickHouse call holds one of libuv's threads, and the default four would stall everything else.
// The size must be set before the first asynchronous call, which is too late in an ES module.
process.env.UV_THREADPOOL_SIZE ??= "16";

// The builder makes many short-lived objects beside a large lasting heap. With V8's defaults it collects the young ones
// too often, and lets the heap grow to four times what is alive.
require("node:v8").setFlagsFromString("--semi-space-growth-factor=8 --heap-growing-percent=60");

const entry = require("node:path").join(__dirname, "../dist/cli/main.js");
if (require("node:fs").existsSync(entry)) {
  void import(require("node:url").pathToFileURL(entry).href);
} else {
  console.error("Turnscope is not built yet. Run: npm ci && npm run build");
  process.exitCode = 2;
}
