import type { Turn } from "../lib/turn";
import type { Waterfall } from "../lib/turns/waterfall";
import { formatMs, OVERLAP_LABELS, STAGE_LABELS } from "../lib/wording";
import { stageColour } from "./stage";

export interface Bar {
  from: number;
  to: number;
  colour: string;
  /** solid: waiting or speaking; faint: streaming after its first output; striped: came to nothing, or end unknown. */
  look: "solid" | "faint" | "striped";
  title: string;
}

export interface Lane {
  name: string;
  detail?: string | null;
  figure: string;
  bars: Bar[];
}

const SPEECH = "var(--speech)";
const AUDIO = "var(--text)";

export function lanesOf(waterfall: Waterfall, turn: Turn): Lane[] {
  const lanes = [
    userLane(waterfall, turn),
    gapLane(waterfall, turn),
    ...waterfall.requests.map((request) => requestLane(request, waterfall)),
    audioLane(waterfall),
  ];
  return [...lanes, ...waterfall.overlaps.map(overlapLane)].filter((lane) => lane !== null);
}

function userLane({ start, speechStart, speechEnd }: Waterfall, turn: Turn): Lane | null {
  if (turn.initiator === "agent") return null;
  const from = speechStart ?? start;
  const isKnown = speechStart !== null && speechEnd !== null;
  const figure = formatMs(isKnown ? speechEnd - speechStart : null);
  return {
    name: "User speaks",
    figure,
    bars: [{ from, to: speechEnd ?? from, colour: SPEECH, look: isKnown ? "solid" : "striped", title: figure }],
  };
}

function gapLane({ gap }: Waterfall, { gapMs, waitedMs }: Turn): Lane | null {
  if (waitedMs !== null) {
    return {
      name: "No answer",
      figure: formatMs(waitedMs),
      bars: [{ from: 0, to: waitedMs, colour: "var(--bad)", look: "striped", title: "The user waited" }],
    };
  }
  const bars = gap.map(({ stage, from, to }): Bar => ({
    from,
    to,
    colour: stageColour(stage),
    look: "solid",
    title: `${STAGE_LABELS[stage]} ${formatMs(to - from)}`,
  }));
  return bars.length > 0 ? { name: "The wait", detail: "at the agent", figure: formatMs(gapMs), bars } : null;
}

function requestLane(
  { stage, label, from, until, end, abandoned, failed }: Waterfall["requests"][number],
  { speechEnd }: Waterfall,
): Lane {
  const colour = stageColour(stage);
  const lane = { name: STAGE_LABELS[stage], detail: label };
  if (until === null)
    return {
      ...lane,
      figure: formatMs(null),
      bars: [{ from, to: end, colour, look: "striped", title: "Its first output was not timed" }],
    };
  // A streaming recogniser runs while the user speaks, but is only waited for afterwards.
  const waitFrom = stage === "asr" && speechEnd !== null ? Math.min(Math.max(from, speechEnd), until) : from;
  const waited = formatMs(until - waitFrom);
  const figure = abandoned ? `${failed ? "failed" : "cancelled"} at ${waited}` : waited;
  const bars: Bar[] = [
    { from, to: end, colour, look: "faint", title: `The whole request: ${formatMs(end - from)}` },
    {
      from: waitFrom,
      to: until,
      colour,
      look: abandoned ? "striped" : "solid",
      title: abandoned ? figure : `To its first output: ${waited}`,
    },
  ];
  return { ...lane, figure, bars };
}

function audioLane({ firstAudio, lastAudio, pauses, end }: Waterfall): Lane | null {
  if (firstAudio === null) return null;
  const starts = [firstAudio, ...pauses.map(({ to }) => to)];
  const bars = starts.flatMap((from, position): Bar[] => {
    const to = pauses[position]?.from ?? lastAudio;
    if (to === null)
      return [{ from, to: end, colour: AUDIO, look: "striped", title: "The source does not say when the audio ended" }];
    return to >= from ? [{ from, to, colour: AUDIO, look: "solid", title: formatMs(to - from) }] : [];
  });
  return {
    name: "Agent speaks",
    figure: lastAudio === null ? "end not reported" : formatMs(lastAudio - firstAudio),
    bars,
  };
}

function overlapLane({ kind, from, to, stopped }: Waterfall["overlaps"][number]): Lane {
  const start = from ?? stopped ?? 0;
  const figure =
    from !== null && stopped !== null
      ? `stopped in ${formatMs(stopped - from)}`
      : formatMs(from !== null && to !== null ? to - from : null);
  return {
    name: OVERLAP_LABELS[kind],
    figure,
    bars: [
      {
        from: start,
        to: to ?? stopped ?? start,
        colour: SPEECH,
        look: from === null || to === null ? "striped" : "solid",
        title: figure,
      },
    ],
  };
}
