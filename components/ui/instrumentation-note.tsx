import type { ReactNode } from "react";
import { countOf, FRAMEWORK_CAVEAT } from "../../lib/base/wording";
import { Explain } from "./panel";

interface Props {
  turns: number;
  fromFramework: number;
  fromAddOn: number;
}

/** Says what timed the Pipecat and LiveKit turns among some. It shows nothing for other sources. */
export function InstrumentationNote({ turns, fromFramework, fromAddOn }: Props): ReactNode {
  if (fromFramework + fromAddOn === 0) return null;
  const share = (count: number): string => (count === turns ? "" : ` in ${countOf(count, "turn")}`);
  const kinds = [
    ...(fromFramework > 0 ? [`the framework's own spans${share(fromFramework)}`] : []),
    ...(fromAddOn > 0 ? [`the add-on${share(fromAddOn)}`] : []),
  ];
  return (
    <p role="note" aria-label="Instrumentation" className="small">
      Timed by {kinds.join(", and by ")}.{" "}
      <Explain name="Timing">
        {fromFramework > 0 ? FRAMEWORK_CAVEAT : "The add-on times the audio itself, at the agent."}
      </Explain>
    </p>
  );
}
