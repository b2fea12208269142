// Runs a scripted call on a real AgentSession, exports its spans and writes the truth.
import { writeFileSync } from "node:fs";
import { initializeLogger, version, voice } from "@livekit/agents";
import { Call } from "./call.js";
import { direct } from "./director.js";
import { keepBackend } from "./keep-backend.js";
import { Microphone } from "./microphone.js";
import { ScriptedAgent } from "./scripted-agent.js";
import { ScriptedLLM } from "./scripted-llm.js";
import { ScriptedSTT } from "./scripted-stt.js";
import { ScriptedTTS } from "./scripted-tts.js";
import { scriptedTurnDetector } from "./scripted-turn-detector.js";
import { ScriptedVAD } from "./scripted-vad.js";
import { loadScenarios, type Scenario } from "./scripts.js";
import { selfHostedLLM } from "./self-hosted.js";
import { Speaker } from "./speaker.js";
import { setupTracing } from "./tracing.js";
import { truthRows } from "./truth.js";

/** A cue that never comes must fail the run, not hang it. */
const TIME_LIMIT_MS = 90_000;

async function run(scenario: Scenario): Promise<Call> {
  const call = new Call(scenario);
  const recogniser = new ScriptedSTT();
  const engine = process.env.ENGINE_URL;
  // Every model and mode is named, because the defaults may call LiveKit Cloud.
  const session = new voice.AgentSession({
    vad: new ScriptedVAD(),
    stt: recogniser,
    llm: engine ? selfHostedLLM(engine, "scripted-llm") : new ScriptedLLM(call),
    tts: new ScriptedTTS(call),
    turnHandling: {
      turnDetection: scriptedTurnDetector,
      endpointing: { minDelay: 500, maxDelay: 2000 },
      interruption: { mode: "vad" },
      preemptiveGeneration: { enabled: true },
    },
    aecWarmupDuration: null,
  });
  // Without a listener the error event throws, and LiveKit then never retries a failed LLM request.
  session.on(voice.AgentSessionEventTypes.Error, ({ error }) => console.warn(error.type));
  const microphone = new Microphone(call);
  session.input.audio = microphone;
  session.output.audio = new Speaker(call);
  await session.start({ agent: new ScriptedAgent(call, "shop_agent"), record: false });
  await direct(call, scenario.hangUp, session, microphone, recogniser);
  await session.close();
  return call;
}

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

const scenarios = loadScenarios();
const [name = "", truthFile] = process.argv.slice(2);
const scenario = scenarios.get(name);
if (!scenario || !truthFile) fail(`usage: agent.ts ${[...scenarios.keys()].join("|")} TRUTH_FILE`);
setTimeout(() => fail("the scenario did not finish in time"), TIME_LIMIT_MS);

initializeLogger({ pretty: false, level: "warn" });
const { EXISTING_BACKEND_URL: backendUrl, EXISTING_BACKEND_RATIO: ratio = "1" } = process.env;
const provider = setupTracing("bike-shop-node", "1.0.0", backendUrl ? [keepBackend(backendUrl, Number(ratio))] : []);
const call = await run(scenario).finally(() => provider.shutdown());

const truth = { framework: "livekit-node", version, scenario: name, turns: truthRows(call) };
writeFileSync(truthFile, `${JSON.stringify(truth, null, 2)}\n`);
// The microphone and the time limit would keep the process alive.
process.exit(0);
