import { useState, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { formatCount } from "../../lib/base/wording";
import { useCaller } from "../access/session";
import { Segments } from "../ui/choosers";
import { Notice } from "../ui/notice";
import { Code, Panel } from "../ui/panel";
import { ConnectPlatform } from "./connect-platform";

export interface Snippet {
  source: string;
  advice: string;
  install: string;
  code: string;
}

interface ConnectProps {
  snippets: Snippet[];
  status: ReplyOf<"status"> | undefined;
}

/** The set-up screen. */
export function Connect({ snippets, status }: ConnectProps): ReactNode {
  const [chosen, setChosen] = useState<string | null>(null);
  const snippet = snippets.find(({ source }) => source === chosen) ?? snippets[0];
  const needsToken = (useCaller()?.by ?? "default") !== "default";
  const strays = status?.spansWithoutTurns ?? [];
  return (
    <div className="stack" style={{ maxWidth: "64rem" }}>
      <div>
        <h1>Connect your agent</h1>
        <p className="muted">
          {status?.lastTurnAt
            ? "A new service shows under Sources a few seconds after its first turn."
            : "Waiting for the first turn. The figures show as soon as it arrives."}
        </p>
      </div>
      {strays.length > 0 && (
        <Notice title="Spans are arriving, but none is a voice turn yet">
          <li>Found {strays.map(({ name, count }) => `${name} (${formatCount(count)})`).join(", ")}.</li>
        </Notice>
      )}
      <Panel title="1. Point it at this server">
        <p className="muted">
          Set this in the agent&apos;s environment.
          {needsToken && " The token is one with the ingest role, from the server's configuration."}
        </p>
        <Code label="Environment variable">
          export TURNSCOPE_URL={window.location.origin}
          {needsToken && "\nexport OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20YOUR_INGEST_TOKEN"}
        </Code>
      </Panel>
      <Panel
        title="2. Turn on tracing"
        about="Send every trace: sampling shrinks the counts, and tail sampling inflates the P99. What callers say is removed on arrival."
        aside={
          <Segments
            label="Framework"
            value={snippet?.source ?? null}
            options={snippets.map(({ source }) => [source, source])}
            onChange={setChosen}
          />
        }
      >
        <p className="muted">{snippet?.advice}</p>
        <Code label="Install">{snippet?.install}</Code>
        <Code label="Code">{snippet?.code.trimEnd()}</Code>
      </Panel>
      <ConnectPlatform />
      <p className="muted">
        With no agent at hand, try <code>turnscope import FILE</code> or <code>npm run demo</code>.
      </p>
    </div>
  );
}
