import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import { encodeWav } from "../../caller/audio";
import { placeCall } from "../../caller/call";
import { startAgent } from "./agent-process";
import { listen } from "./listen";
import type { Script } from "./plan";
import { measureTruth, type Truth } from "./truth";
import { Vendor } from "./vendor";

const CALLER_NUMBER = "+15555550142";
/** OpenTelemetry's batches leave every 5 s. */
const LAST_BATCH_MS = 6500;

export interface RecordOptions {
  agent: string;
  script: Script;
  addOn: boolean;
  /** Its name is the conversation id. */
  folder: string;
  /** More for the agent's environment. */
  variables?: Record<string, string>;
}

/** Plays a script to an agent, and saves its spans, the recording, the vendor's log and the truth. */
export async function recordCall({ agent, script, addOn, folder, variables }: RecordOptions): Promise<Truth> {
  await mkdir(folder, { recursive: true });
  const vendor = new Vendor(script.steps);
  const batches: { receivedAt: number; body: Buffer }[] = [];
  const vendorServer = await listen((request, response) => vendor.handle(request, response));
  const sink = await listen(async (request, response) => {
    const sent = await buffer(request);
    const body = request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    if (request.url === "/v1/traces") batches.push({ receivedAt: Date.now(), body });
    response.writeHead(200, { "content-type": "application/x-protobuf" }).end();
  });

  const environment = { VENDOR_URL: vendorServer.url, TURNSCOPE_URL: sink.url, ADD_ON: addOn ? "1" : "0" };
  const callSid = basename(folder);
  const save = (name: string, value: unknown): Promise<void> =>
    writeFile(join(folder, name), `${JSON.stringify(value, null, 1)}\n`);
  try {
    const { url, stop } = await startAgent(agent, { ...environment, ...variables }, join(folder, "agent.log"));
    const call = await placeCall({
      url,
      protocol: "twilio",
      callSid,
      streamSid: `MZ${callSid}`,
      parameters: { from: CALLER_NUMBER, ...script.customParameters },
      steps: script.steps,
      onStep: (index) => vendor.beginStep(index),
      onPhrase: (text) => vendor.hear(text),
    }).finally(() => sleep(LAST_BATCH_MS).then(stop));

    const truth = measureTruth(callSid, script.steps, call);
    await writeFile(join(folder, "call.wav"), encodeWav(call.recording));
    // Protobuf messages laid end to end read as one.
    await writeFile(join(folder, "spans.otlp.pb"), Buffer.concat(batches.map(({ body }) => body)));
    await save(
      "batches.json",
      batches.map(({ receivedAt, body }) => ({ receivedAt, bytes: body.length })),
    );
    await save("vendor.json", vendor.log);
    await save("truth.json", truth);
    if (call.failure) throw new Error(`${call.failure.message} See ${folder}/agent.log`);
    return truth;
  } finally {
    vendorServer.close();
    sink.close();
  }
}
