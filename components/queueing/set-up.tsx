import type { ReactNode } from "react";
import { Code, Panel } from "../ui/panel";

const ENGINES = `engines:
  - name: llm
    url: http://127.0.0.1:8000/metrics
    services: [support] # whose calls it serves
  - name: gpus # optional: NVIDIA's DCGM exporter
    url: http://127.0.0.1:9400/metrics`;

export const SetUp = ({
  needsEngine,
  needsQueueTime,
}: Record<"needsEngine" | "needsQueueTime", boolean>): ReactNode => (
  <div className="columns">
    {needsEngine && (
      <Panel title="Read your engine's metrics" about="For queue depth, caches, replicas, and why a queue formed.">
        <Code label="Configuration">{ENGINES}</Code>
        <p>
          Save this as <code>turnscope.yaml</code> and start with <code>--config turnscope.yaml</code>. vLLM, SGLang,
          Triton, TGI and llama.cpp are detected. SGLang needs <code>--enable-metrics</code>, and llama.cpp{" "}
          <code>--metrics</code>.
        </p>
      </Panel>
    )}
    {needsQueueTime && (
      <Panel title="Get each turn's queue time" about="For how much of a slow turn was queueing.">
        <Code label="Command">
          {`OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf \\\nvllm serve MODEL --otlp-traces-endpoint \\\n  ${window.location.origin}/v1/traces`}
        </Code>
        <p>
          Send the spans of vLLM or SGLang here, and pass <code>traceparent</code> with each request. Or set{" "}
          <code>voice.queue_ms</code> on the request&apos;s span. Hosted APIs and llama.cpp report no queue time.
        </p>
      </Panel>
    )}
  </div>
);
