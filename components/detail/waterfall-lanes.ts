import { formatMs, OVERLAP_LABELS, stageLabel } from "../../lib/base/wording";
import type { TurnSpan } from "../../lib/detail/turn-spans";
import { PLATFORM_TYPES } from "../../lib/platforms";
import type { Turn } from "../../lib/turns/turn";
import type { Waterfall } from "../../lib/turns/waterfall";
import { stageColour } from "../ui/stage";
import type { Lane, Bar } from "./lane";
import { partLanes } from "./waterfall-parts";

const SPEECH = "var(--speech)";
const AUDIO = "var(--text)";

/** What the caller lived through, with the spans between the question and the answer. */
export function lanesOf(waterfall: Waterfall, turn: Turn, spans: readonly TurnSpan[]): Lane[] {
  const spanless = waterfall.requests.filter((_, place) => !spans.some(({ request }) => request === place));
  const detail = PLATFORM_TYPES.includes(turn.source) ? "as reported" : "inferred; it has no span";
  const lanes = [
    userLane(waterfall, turn),
    gapLane(waterfall, turn),
    ...spans.filter(isDrawn).flatMap((span) => [spanLane(span, waterfall, turn), ...partLanes(span, waterfall)]),
    ...spanless.map((request) => ({ ...requestLane(request, waterfall, turn), detail })),
    audioLane(waterfall),
  ];
  return [...lanes, ...waterfall.overlaps.map(overlapLane)].filter((lane) => lane !== null);
}

/** SGLang has a span for every token on every rank, which its `decode_forward` sums up. */
const isDrawn = ({ name }: TurnSpan): boolean => name !== "decode_loop";

function spanLane(span: TurnSpan, waterfall: Waterfall, turn: Turn): Lane {
  const { name, from, to, failed, otherService } = span;
  const request = span.request === null ? undefined : waterfall.requests[span.request];
  if (request) {
    const lane = requestLane(request, waterfall, turn);
    // A reader may take only a part of the span for the request.
    const rest = [
      { from, to: request.from },
      { from: request.end, to },
    ]
      .filter((part) => part.to > part.from)
      .map((part): Bar => ({ ...part, colour: "var(--stage-other)", look: "thin", title: "The rest of its span" }));
    const bars = [...rest, ...lane.bars];
    return { ...lane, bars, detail: [name, request.label].filter(Boolean).join(" · "), span };
  }
  const figure = formatMs(to < from ? null : to - from);
  const colour = failed ? "var(--bad)" : "var(--stage-other)";
  return {
    name,
    detail: otherService,
    figure,
    bars: [{ from, to: Math.max(from, to), colour, look: "thin", title: figure }],
    span,
  };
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

function gapLane({ gap }: Waterfall, turn: Turn): Lane | null {
  const { gapMs, waitedMs } = turn;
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
    title: `${stageLabel(stage, turn)} ${formatMs(to - from)}`,
  }));
  return bars.length > 0 ? { name: "The wait", detail: "at the agent", figure: formatMs(gapMs), bars } : null;
}

function requestLane(
  { stage, label, from, until, end, abandoned, failed, decided }: Waterfall["requests"][number],
  { speechEnd }: Waterfall,
  turn: Turn,
): Lane {
  const colour = stageColour(stage);
  const lane = { name: stageLabel(stage, turn), detail: label };
  if (until === null)
    return {
      ...lane,
      figure: formatMs(null),
      bars: [{ from, to: end, colour, look: "striped", title: "Its first output was not timed" }],
    };
  // A streaming recogniser runs while the user speaks, but is only waited for afterwards.
  const waitFrom = stage === "asr" && speechEnd !== null ? Math.min(Math.max(from, speechEnd), until) : from;
  const waited = formatMs(until - waitFrom);
  const figure = abandoned ? `${failed ? "failed" : "cancelled"} after ${waited}` : waited;
  const bars: Bar[] = [
    { from, to: end, colour, look: "faint", title: `The whole request: ${formatMs(end - from)}` },
    {
      from: waitFrom,
      to: until,
      colour,
      look: abandoned ? "striped" : "solid",
      title: abandoned ? figure : `To its first output: ${waited}`,
    },
    ...decided.map((part): Bar => ({
      ...part,
      colour,
      look: "deciding",
      title: `It held up the answer for ${formatMs(part.to - part.from)}`,
    })),
  ];
  return { ...lane, figure, bars };
}

/** When the agent was heard. A stretch whose end was not reported runs to the turn's last known moment. */
export function audioStretches({
  firstAudio,
  lastAudio,
  pauses,
  end,
}: Waterfall): { from: number; to: number; isEndKnown: boolean }[] {
  if (firstAudio === null) return [];
  return [firstAudio, ...pauses.map(({ to }) => to)].flatMap((from, position) => {
    const to = pauses[position]?.from ?? lastAudio;
    return to === null || to >= from ? [{ from, to: to ?? end, isEndKnown: to !== null }] : [];
  });
}

function audioLane(waterfall: Waterfall): Lane | null {
  const { firstAudio, lastAudio, stalls } = waterfall;
  if (firstAudio === null) return null;
  const heard = audioStretches(waterfall).map(({ from, to, isEndKnown }): Bar => ({
    from,
    to,
    colour: AUDIO,
    look: isEndKnown ? "solid" : "striped",
    title: isEndKnown ? formatMs(to - from) : "The source does not say when the audio ended",
  }));
  const stalled = stalls.map(({ from, to }): Bar => ({
    from,
    to,
    colour: "var(--bad)",
    look: "striped",
    title: `Stall: ${formatMs(to - from)}`,
  }));
  return {
    name: "Agent speaks",
    figure: lastAudio === null ? "end not reported" : formatMs(lastAudio - firstAudio),
    bars: [...stalled, ...heard],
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
