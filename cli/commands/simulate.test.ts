import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect } from "node:net";
import { afterEach, expect, it } from "vitest";
import { WebSocket } from "ws";
import { cleanUp, scratchFile, scratchFolder, serve, start, turnscope } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import { prove } from "../../testing/proof";

afterEach(cleanUp);

const failure = (message) => ({ status: 2, stderr: expect.stringContaining(message) });

it("tries a new server out on calls over WebSockets, until the first real call clears them away", async () => {
  const [directory, record] = [scratchFolder(), scratchFolder()];
  let server = await serve(directory);
  const flags = ["--calls", "3", "--duration", "9s", "--mode", "all", "--record", record];
  const { status, stdout } = await turnscope("simulate", "--url", server.url, ...flags);
  expect(status).toBe(0);
  expect(stdout.match(/^reference-[\w-]+(?=: \d+ turns)/gm)).toHaveLength(3);
  const turns = await server.allTurns();
  expect(turns.filter((turn) => turn.dimensions.simulated !== "true")).toEqual([]);
  expect(readdirSync(record)).toHaveLength(9);
  expect(prove(record, turns).latencyErrorsMs.length).toBeGreaterThanOrEqual(3);

  await server.stop();
  server = await serve(directory);
  expect(await server.get("status")).toMatchObject({ simulated: true, takesSimulated: true });
  await server.postFile(fixture("kit/conversation.otlp.json"));
  expect(await server.get("status")).toMatchObject({ simulated: false, takesSimulated: false });
  await server.stop();
  server = await serve(directory);
  expect(await turnscope("simulate", "--url", server.url)).toMatchObject(failure("is for real data"));
  expect(await turnscope("talk", "--url", server.url)).toMatchObject(failure("is for real data"));
  expect((await turnscope("rebuild", "--url", server.url)).stdout).toContain("from 1 trace");
});

it("names what is wrong with its flags", async () => {
  const { url } = await serve();
  for (const [flags, message] of [
    [["simulate", "--scenario", "storm"], "healthy, gpu-saturation"],
    [["simulate", "--duration", "soon"], "such as 90s"],
    [["simulate", "--calls", "0"], "from 1 to"],
    [["simulate", "--record", `${scratchFile("file", "")}/calls`], "file/calls"],
    [["simulate", "--agent-port", new URL(url).port], "in use. Choose another --agent-port"],
    [["talk", "--llm-url", `${url}/v1`, "--llm-model", "m"], "Missing: --asr-url, --asr-model, --tts-url"],
  ]) {
    expect(await turnscope(...flags, "--url", url)).toMatchObject(failure(message));
  }
});

it("closes a call that sends nonsense with the reason, refuses other sites, and goes on serving", async () => {
  const { url } = await serve();
  const { talkUrl, stop } = await start(["talk", "--url", url], {}, "Talk");
  const ring = (query = "", options = {}) => new WebSocket(`${talkUrl.replace("http", "ws")}/call${query}`, options);
  const closing = async (socket, message) => {
    if (message) socket.on("open", () => socket.send(message));
    const [code, reason] = await once(socket, "close");
    return `${code} ${reason}`;
  };
  expect(await closing(ring(), Buffer.alloc(641))).toMatch(/^1007 .*whole samples/);
  expect(await closing(ring(), '{"type":"report"}')).toMatch(/^1007 .*as JSON/);
  expect(await closing(ring(), Buffer.alloc(100_000))).toMatch(/^1009/);
  expect(await closing(ring("?mode=fast"))).toMatch(/^1008 Use a mode from streaming/);
  await expect(once(ring("", { origin: "http://example.com" }), "open")).rejects.toThrow("403");
  const refused = connect(Number(new URL(talkUrl).port), "127.0.0.1");
  refused.write("GET /elsewhere HTTP/1.1\r\nHost: x\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n");
  await once(refused, "data");
  refused.resetAndDestroy();
  expect(await (await fetch(`${talkUrl}/metrics`)).text()).toMatch(/^vllm:num_requests_waiting\{.*model_name.*\} 0$/m);

  await once(ring(), "message");
  expect(await stop()).toBe(0);
});
