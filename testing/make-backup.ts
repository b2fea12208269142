// Writes the small backup that cli/commands/data.test.ts opens: `npx tsx testing/make-backup.ts`, once the command is built.
// Once a version is released its backup stays as it is, since the point is that later versions open it.
import { mkdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { encodeJson } from "../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve, turnscope } from "./command";
import { fixture, spansOf } from "./fixtures";

const fromCaller = spansOf("kit").map((span) => ({
  ...span,
  resource: { ...span.resource, "app.caller": "+15550100" },
}));
const spans = [...fromCaller, ...spansOf("pipecat/A")];

try {
  const server = await serve(scratchFolder(), "--config", scratchFile("turnscope.yaml", "lookupKeys: [app.caller]\n"));
  const replies = [
    await server.post(encodeJson(spans)),
    await fetch(`${server.url}/api/v1/budgets?service=support`, {
      method: "PUT",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ budget: "telephony" }),
    }),
  ];
  for (const reply of replies) if (!reply.ok) throw new Error(await reply.text());
  await server.built();
  // Long enough for the rollups to be made.
  await sleep(35_000);
  await server.stop();
  mkdirSync(fixture("backups"), { recursive: true });
  const { status, stdout, stderr } = await turnscope(
    "backup",
    fixture("backups/format-1.jsonl.gz"),
    "--data-dir",
    server.directory,
  );
  console.log(stdout + stderr);
  process.exitCode = status;
} finally {
  await cleanUp();
}
