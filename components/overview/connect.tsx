import { useState, type ReactNode } from "react";
import { formatCount } from "../../lib/base/wording";
import { useCaller } from "../access/session";
import { Code, Notice, Panel } from "../ui/panel";

export interface Snippet {
  source: string;
  advice: string;
  install: string;
  code: string;
}

interface ConnectProps {
  snippets: Snippet[];
  spansWithoutTurns: { name: string; count: number }[];
}

/** The overview before the first turn. */
export function Connect({ snippets, spansWithoutTurns }: ConnectProps): ReactNode {
  const [chosen, setChosen] = useState(0);
  const snippet = snippets[chosen];
  const needsToken = (useCaller()?.by ?? "default") !== "default";
  return (
    <>
      <div>
        <h1>Connect your agent</h1>
        <p className="muted">Waiting for the first turn. This page switches to the overview when it arrives.</p>
      </div>
      {spansWithoutTurns.length > 0 && (
        <Notice title="Spans are arriving, but none is a voice turn yet">
          <li>Found {spansWithoutTurns.map(({ name, count }) => `${name} (${formatCount(count)})`).join(", ")}.</li>
        </Notice>
      )}
      <Panel
        title="1. Point it at this server"
        hint={`Set this in the agent's environment.${needsToken ? " The token is one with the ingest role, from the server's configuration." : ""}`}
      >
        <Code label="Environment variable">
          export TURNSCOPE_URL={window.location.origin}
          {needsToken && "\nexport OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20YOUR_INGEST_TOKEN"}
        </Code>
      </Panel>
      <Panel
        title="2. Turn on tracing"
        hint={snippet?.advice}
        aside={
          <div className="row" style={{ gap: 6 }}>
            {snippets.map(({ source }, position) => (
              <button key={source} aria-pressed={position === chosen} onClick={() => setChosen(position)}>
                {source}
              </button>
            ))}
          </div>
        }
      >
        <Code label="Install">{snippet?.install}</Code>
        <Code label="Code">{snippet?.code.trimEnd()}</Code>
        <p className="muted">
          Send every trace: sampling shrinks the counts, and tail sampling inflates the P99. What callers say is removed
          on arrival. With no agent at hand, try <code>turnscope import FILE</code> or <code>npm run demo</code>.
        </p>
      </Panel>
    </>
  );
}
