// Pipecat's turn span is not our turn: it can hold several utterances, and after a long tool it loses its reply to
// the conversation span. So requests are grouped by time, into one exchange for each utterance or agent's opening.
import { greatest } from "../../collections";
import { clampedEndMs, endMs, hadAttribute, lengthMs, startMs, type Span } from "../../span";
import { TOLERANCE_MS } from "../../timeline";
import { gainedToolResult, isInstant, speechEndIn, ttfbMs, type PipecatCall } from "./call";

export interface Exchange {
  /** The transcripts of the utterance; none if the agent spoke unasked, or the recogniser is not traced. */
  stts: Span[];
  llms: Span[];
  ttses: Span[];
  /** The span whose parent is this exchange's turn: its first request, else its last transcript. */
  anchor: Span;
  /** The user also said something over the answer that the agent let pass. */
  hadAside: boolean;
  /** The rest of the transcript came after the commit, and made the agent start its answer again. */
  wasRestarted: boolean;
}

/** Pipecat commits, or gives up on, an open user turn within this time. */
const LONGEST_COMMIT_WAIT_MS = 5000;
/** Speech that is prepared this long after a reply's last request is not part of that reply. */
const REPLY_GAP_MS = 2500;
/** A cancelled request reports the time until its cancellation as its time to first byte. */
const CANCELLATION_SLACK_MS = 30;

export const endedAtFirstByte = (request: Span): boolean =>
  (ttfbMs(request) ?? Infinity) >= lengthMs(request) - CANCELLATION_SLACK_MS;

/** The synthesis ran on after its first audio, so there certainly was some. */
export const clearlyGaveAudio = (tts: Span): boolean => !isInstant(tts) && !endedAtFirstByte(tts);

export function groupExchanges(call: PipecatCall): Exchange[] {
  // A transcript counts from when it was ready, which is just before the request that it causes.
  const momentOf = (span: Span): number => (span.name === "stt" ? clampedEndMs(span) - TOLERANCE_MS : startMs(span));
  const exchanges: Exchange[] = [];
  let heard: Span[] = [];
  let isRestarting = false;

  const open = (anchor: Span, stts: Span[]): Exchange => {
    const exchange = { stts, llms: [], ttses: [], anchor, hadAside: false, wasRestarted: false };
    exchanges.push(exchange);
    return exchange;
  };
  /** Transcripts that no request followed: an utterance left waiting, unless they were said over the bot. */
  const closeHeard = (): void => {
    const [current, last] = [exchanges.at(-1), heard.at(-1)];
    if (current && last && isOverBot(last, current, call)) current.hadAside = true;
    else if (last) open(last, heard);
    heard = [];
  };

  for (const span of [...call.requests].sort((a, b) => momentOf(a) - momentOf(b))) {
    const last = heard.at(-1);
    let exchange = exchanges.at(-1);
    if (span.name === "stt" && exchange && !last && isLateTranscript(span, exchange)) {
      exchange.stts.push(span);
      exchange.wasRestarted = isRestarting = true;
      continue;
    }
    if (span.name === "stt") {
      const sameTurn = last && (last.parentId === span.parentId || !call.isInTurn(last));
      if (last && !(sameTurn && startMs(span) - endMs(last) <= LONGEST_COMMIT_WAIT_MS)) closeHeard();
      heard.push(span);
      continue;
    }
    if (last && answers(span, last, exchange, call)) {
      exchange = open(span, heard);
      heard = [];
    } else if (!exchange || !(isRestarting || continues(span, exchange))) {
      closeHeard();
      exchange = open(span, []);
    }
    (span.name === "llm" ? exchange.llms : exchange.ttses).push(span);
    isRestarting &&= span.name !== "llm";
  }
  closeHeard();
  return exchanges;
}

/** The speech behind it was over before the current request was made, so it is the same utterance. */
const isLateTranscript = (stt: Span, { stts, anchor }: Exchange): boolean =>
  stts.length > 0 &&
  anchor.name !== "stt" &&
  (speechEndIn(stt) ?? Infinity) <= startMs(anchor) &&
  clampedEndMs(stt) - startMs(anchor) <= LONGEST_COMMIT_WAIT_MS;

/** Once the bot has spoken, speech that Pipecat takes up opens a new turn; this did not. */
const isOverBot = (stt: Span, current: Exchange, call: PipecatCall): boolean =>
  call.isInTurn(stt) &&
  current.ttses.some((tts) => tts.parentId === stt.parentId && (isInstant(tts) || clearlyGaveAudio(tts)));

function answers(request: Span, stt: Span, current: Exchange | undefined, call: PipecatCall): boolean {
  if (!current) return true;
  const sameParent = request.parentId === stt.parentId;
  if (!isOverBot(stt, current, call)) {
    // A sentence that an earlier request is still producing answers nothing new.
    return request.name === "llm" || current.llms.every((llm) => endMs(llm) + TOLERANCE_MS < startMs(request));
  }
  if (sameParent) return request.name === "llm" && !gainedToolResult(current.llms.at(-1), request);
  return call.isInTurn(request) && startMs(request) - clampedEndMs(stt) <= LONGEST_COMMIT_WAIT_MS;
}

function continues(request: Span, exchange: Exchange): boolean {
  const requests = [...exchange.llms, ...exchange.ttses];
  const lastLlm = exchange.llms.at(-1);
  if (request.name === "llm") {
    if (gainedToolResult(lastLlm, request)) return true;
    return (
      request.parentId === exchange.anchor.parentId &&
      (exchange.ttses.length === 0 || (lastLlm !== undefined && !hadAttribute(lastLlm, "output")))
    );
  }
  const latest = greatest(requests.map(endMs)) ?? -Infinity;
  return (
    startMs(request) - latest <= REPLY_GAP_MS ||
    (request.parentId === exchange.anchor.parentId && exchange.ttses.length === 0)
  );
}
