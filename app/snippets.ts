import { readFileSync } from "node:fs";
import type { Snippet } from "../components/sources/connect";

const INSTALL_ADD_ON = "pip install PATH_TO_TURNSCOPE/python";
const ADD_ON_ADVICE = "The add-on times the audio itself, where the framework's own spans understate latency.";

const addOnCode = (creation: string, target: string): string =>
  `import turnscope_agents\n\n${creation}\nturnscope_agents.instrument(${target}, service="my-agent")`;

// The files are read when the dashboard is built, and are the very ones that the interop tests run.
export const SNIPPETS: Snippet[] = [
  {
    source: "Pipecat",
    advice: `Add one line before each call's worker runs. ${ADD_ON_ADVICE}`,
    install: INSTALL_ADD_ON,
    code: addOnCode("worker = PipelineWorker(pipeline)", "worker"),
  },
  {
    source: "LiveKit (Python)",
    advice: `Add one line before the session starts. ${ADD_ON_ADVICE}`,
    install: INSTALL_ADD_ON,
    code: addOnCode("session = AgentSession(...)", "session"),
  },
  {
    source: "LiveKit (Node)",
    advice: "Call setupTracing() before the session starts.",
    install: "npm install @opentelemetry/{api@~1.9,resources@2,sdk-trace-node@2,exporter-trace-otlp-proto@0.223}",
    code: readFileSync("interop/livekit-node/tracing.ts", "utf8"),
  },
  {
    source: "Kit",
    advice:
      "For your own pipeline in Node. In another language, send OTLP to /v1/traces by the span convention in the manual.",
    install: "npm pack --workspace kit   # in Turnscope's folder\nnpm install PATH_TO/turnscope-kit-*.tgz",
    code: readFileSync("interop/kit/agent.ts", "utf8"),
  },
];
