import { useState, type ReactNode } from "react";
import { PLATFORMS } from "../../lib/platforms";
import { Segments } from "../ui/choosers";
import { Code, Panel } from "../ui/panel";

export function ConnectPlatform(): ReactNode {
  const [chosen, setChosen] = useState<string | null>(null);
  const platform = PLATFORMS.find(({ type }) => type === chosen) ?? PLATFORMS[0];
  if (!platform) return null;
  const { type, label, setUp } = platform;
  const variable = (name: string): string => `"\${${type.toUpperCase()}_${name}}"`;
  return (
    <Panel
      title="Or connect a hosted platform"
      aside={
        <Segments
          label="Platform"
          value={type}
          options={PLATFORMS.map((one) => [one.type, one.label])}
          onChange={setChosen}
        />
      }
    >
      <p className="muted">
        Add this to the server&apos;s --config file, and restart it. With the API key alone, it fetches calls each
        minute, and {label} need not reach it.
      </p>
      <Code label="Configuration">
        {`platforms:\n  - { name: my-line, type: ${type}, secret: ${variable("SECRET")}, apiKey: ${variable("KEY")} }`}
      </Code>
      <p className="muted">{setUp}</p>
      <Code label="Webhook address">{`${window.location.origin}/v1/webhooks/my-line`}</Code>
    </Panel>
  );
}
