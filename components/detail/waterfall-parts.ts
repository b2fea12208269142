import { formatMs } from "../../lib/base/wording";
import type { TurnSpan } from "../../lib/detail/turn-spans";
import type { Waterfall } from "../../lib/turns/waterfall";
import { stageColour } from "../ui/stage";
import type { Lane } from "./lane";

const PARTS = [
  ["networkMs", "Network", "What the engine's own durations leave over: the network, gateways and tokenising."],
  ["queueMs", "Queue", "Waiting in the engine for a place in the batch."],
  ["prefillMs", "Prefill", "Reading the prompt, up to the first token."],
  ["decodeMs", "Decode", "From the first token to the last."],
] as const;

/** A request in parts, laid end to end since the engine's clock cannot place them. */
export function partLanes({ request: place, depth: partAt }: TurnSpan, { requests }: Waterfall): Lane[] {
  const request = place === null ? undefined : requests[place];
  if (!request?.split) return [];
  const { split, stage } = request;
  const isQueueAlone = split.prefillMs === null && split.decodeMs === null;
  let to = split.from;
  return PARTS.filter(([part]) => part === "queueMs" || !isQueueAlone).map(([part, name, detail]): Lane => {
    const ms = split[part];
    const figure = formatMs(ms);
    if (ms === null) return { name, detail, figure, bars: [], partAt };
    to += ms;
    const colour = part === "queueMs" ? "var(--bad)" : stageColour(part === "networkMs" ? "transport" : stage);
    const title = `${name} ${figure}. ${detail}`;
    return { name, detail, figure, bars: [{ from: to - ms, to, colour, look: "part", title }], partAt };
  });
}
