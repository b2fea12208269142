import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { cleanEnvironment, cleanUp, scratchFolder, serve } from "../testing/command";
import { ROOT } from "../testing/fixtures";

const run = promisify(execFile);
const project = scratchFolder();
let server;

// An empty project that has the packed kit, and of our other packages only OpenTelemetry's and Node's types.
beforeAll(async () => {
  const { stdout } = await run(
    "npm",
    ["pack", "--workspace", "kit", "--ignore-scripts", "--silent", "--pack-destination", project],
    { cwd: ROOT },
  );
  const installed = join(project, "node_modules/@turnscope/kit");
  mkdirSync(installed, { recursive: true });
  await run("tar", ["-xzf", join(project, stdout.trim()), "-C", installed, "--strip-components=1"]);
  for (const scope of ["@opentelemetry", "@types"])
    symlinkSync(join(ROOT, "node_modules", scope), join(project, "node_modules", scope));
  server = await serve();
});
afterAll(cleanUp);

it.each(["m", "c"])("compiles and runs from a .%sts file, set up by OTEL_* variables alone", async (format) => {
  const source = `import { startTurnscope } from "@turnscope/kit";
    import { PlaybackMeter } from "@turnscope/kit/browser";
    import { traceTwilio } from "@turnscope/kit/adapters";
    const turnscope = startTurnscope();
    // @ts-expect-error The declarations must be there to refuse this.
    const call = turnscope.conversation({ transport: "pigeon" });
    const [turn, now] = [call.userTurn(Date.now() - 900), Date.now()];
    turn.speechEnded(now - 300);
    turn.committed(now - 200);
    turn.audioSent(now);
    turn.end();
    const meter = new PlaybackMeter({ send: (report) => call.clientReport(report) });
    meter.speechEnded(0);
    // @ts-expect-error And this.
    meter.answerReceived(turn.id, 350, "extra");
    meter.played(400);
    meter.answerFinished();
    const phone = traceTwilio(turnscope);
    phone.agentTurn();
    phone.end();
    void turnscope.shutdown();`;
  writeFileSync(join(project, `agent.${format}ts`), source);
  // Under node16, CommonJS cannot fall back on an ES module's declarations.
  await run(
    process.execPath,
    [
      join(ROOT, "node_modules/typescript/bin/tsc"),
      "--strict",
      "--skipLibCheck",
      "--module",
      "node16",
      `agent.${format}ts`,
    ],
    { cwd: project },
  );

  const env = cleanEnvironment({
    OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
    OTEL_SERVICE_NAME: format,
    OTEL_RESOURCE_ATTRIBUTES: "service.version=7",
  });
  await run(process.execPath, ["--no-experimental-require-module", `agent.${format}js`], { cwd: project, env });
  await expect
    .poll(() => server.allTurns(`service=${format}`))
    .toMatchObject([
      { latencyMs: 400, dimensions: { version: "7" } },
      { dimensions: { transport: "pstn" }, observes: ["barge_in"] },
    ]);
});

it("adds under 5 kB gzipped to a page, with nothing from Node or OpenTelemetry", async () => {
  const { outputFiles, metafile } = await build({
    stdin: { contents: 'export * from "@turnscope/kit/browser";', resolveDir: project },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "browser",
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => !path.includes("kit/dist/browser/"))).toEqual(["<stdin>"]);
  expect(outputFiles[0].text).toContain("registerProcessor");
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThan(5000);
});
