import { readFileSync } from "node:fs";
import type { ReactNode } from "react";
import type { Snippet } from "../components/overview/connect";
import { Overview } from "../components/overview/overview";

// Read when the dashboard is built: these are the very files that the interop tests run.
const SNIPPETS: Snippet[] = [
  {
    source: "Kit",
    advice: "For your own pipeline in Node.",
    install: "npm pack --workspace kit   # in Turnscope's folder\nnpm install PATH_TO/turnscope-kit-*.tgz",
    code: readFileSync("interop/kit/agent.ts", "utf8"),
  },
  {
    source: "Pipecat",
    advice: "Call setup_turnscope() once, and run each call in a traced_worker().",
    install: 'pip install "pipecat-ai[tracing]" opentelemetry-exporter-otlp-proto-http',
    code: readFileSync("interop/pipecat/tracing.py", "utf8"),
  },
  {
    source: "LiveKit (Python)",
    advice: "Call setup_tracing() before the session starts.",
    install: "pip install livekit-agents opentelemetry-sdk opentelemetry-exporter-otlp-proto-http",
    code: readFileSync("interop/livekit-python/tracing.py", "utf8"),
  },
  {
    source: "LiveKit (Node)",
    advice: "Call setupTracing() before the session starts.",
    install: "npm install @opentelemetry/{api@~1.9,resources@2,sdk-trace-node@2,exporter-trace-otlp-proto@0.223}",
    code: readFileSync("interop/livekit-node/tracing.ts", "utf8"),
  },
];

export default function OverviewPage(): ReactNode {
  return <Overview snippets={SNIPPETS} />;
}
