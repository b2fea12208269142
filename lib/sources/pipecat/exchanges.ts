// Groups a cascade's requests by time, into one exchange for each utterance or remark of the agent's own.
import { greatest } from "../../base/collections";
import { clampedEndMs, endMs, startMs, type Span } from "../../spans/span";
import { TOLERANCE_MS } from "../../turns/timeline";
import { BOUNDARY_SLACK_MS, type PipecatCall } from "./call";
import { isKeypad } from "./facts";
import {
  audioReadyAt,
  gainedToolResult,
  gaveText,
  isInstant,
  isToolCall,
  MS_PER_CHARACTER,
  speechEndIn,
  spokenCharacters,
} from "./stage-spans";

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
      if (last && !isSameUtterance(last, span, exchange, call)) closeHeard();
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
  return exchanges.filter((exchange) => !isBackgroundWork(exchange));
}

/** Text that nobody asked for and nobody spoke, such as a summary of the context. */
const isBackgroundWork = ({ stts, llms, ttses, anchor }: Exchange): boolean =>
  stts.length === 0 && ttses.length === 0 && llms.every(gaveText) && !anchor.failed;

/** The speech behind it was over before the current request was made, so it is the same utterance. */
const isLateTranscript = (stt: Span, { stts, anchor }: Exchange): boolean =>
  stts.length > 0 &&
  anchor.name !== "stt" &&
  (speechEndIn(stt) ?? Infinity) <= startMs(anchor) &&
  clampedEndMs(stt) - startMs(anchor) <= LONGEST_COMMIT_WAIT_MS;

function isSameUtterance(last: Span, stt: Span, current: Exchange | undefined, call: PipecatCall): boolean {
  if (startMs(stt) - endMs(last) > LONGEST_COMMIT_WAIT_MS) return false;
  if (last.parentId === stt.parentId) return true;
  // The timer may close a turn between two phrases. Otherwise only an answer does.
  return !(current && isOverBot(last, current, call)) && !(call.isInTurn(last) && call.isInTurn(stt));
}

/** Once the bot has spoken, speech that Pipecat takes up opens a new turn; this did not. */
function isOverBot(stt: Span, { ttses }: Exchange, call: PipecatCall): boolean {
  if (call.isInTurn(stt))
    return ttses.some((tts) => tts.parentId === stt.parentId && (isInstant(tts) || audioReadyAt(tts) !== null));
  const opened = call.turnFrom(startMs(stt) - BOUNDARY_SLACK_MS);
  if (isKeypad(stt) || (opened && startMs(opened) <= endMs(stt) + BOUNDARY_SLACK_MS)) return false;
  return ttses.some(
    (tts) => startMs(stt) < (audioReadyAt(tts) ?? -Infinity) + (spokenCharacters(tts) ?? 0) * MS_PER_CHARACTER.slow,
  );
}

function answers(request: Span, stt: Span, current: Exchange | undefined, call: PipecatCall): boolean {
  const isSoon = startMs(request) - clampedEndMs(stt) <= LONGEST_COMMIT_WAIT_MS;
  if (current && isOverBot(stt, current, call)) {
    if (request.name === "llm" && gainedToolResult(current.llms.at(-1), request)) return false;
    return request.parentId === stt.parentId ? request.name === "llm" : isSoon;
  }
  if (request.name === "llm") return true;
  // Neither a sentence that an earlier request is still producing, nor an idle prompt, answers anything new.
  return isSoon && (current?.llms ?? []).every((llm) => endMs(llm) + TOLERANCE_MS < startMs(request));
}

function continues(request: Span, { llms, ttses, anchor }: Exchange): boolean {
  const latest = greatest([...llms, ...ttses].map(endMs)) ?? -Infinity;
  const lastLlm = llms.at(-1);
  const stillRunning = llms.filter((llm) => lastLlm && endMs(llm) > startMs(lastLlm));
  const awaitsTool = stillRunning.some(isToolCall) || (lastLlm !== undefined && isToolCall(lastLlm));
  const isSoon = startMs(request) - latest <= REPLY_GAP_MS;
  if (request.name === "tts") return isSoon || (awaitsTool && ttses.length === 0);

  if (awaitsTool || gainedToolResult(lastLlm, request) || llms.some((llm) => startMs(request) < endMs(llm)))
    return true;
  const isUnfinished = ttses.length === 0 || (lastLlm !== undefined && !gaveText(lastLlm));
  return isUnfinished && (isSoon || request.parentId === anchor.parentId);
}
