// Finds where a recording lies on a traced call's clock, by the pattern of its turns. A recorder's stated start is not
// to be trusted, its clock can drift, and it may have cut silence out.
import { gapsBetween, lengthOf, type Interval } from "../../base/intervals";
import { countOf } from "../../base/wording";
import type { Thresholds } from "../../settings";
import { exchangesIn } from "./exchanges";
import type { Anchor, HeardCall } from "./heard-call";

/** A turn on its own clock. */
export interface Mark {
  isUsers: boolean;
  /** The end of speech, or for the agent's own turn its first audio. */
  atMs: number;
  speechMs: number | null;
  gapMs: number | null;
}

interface Pair {
  traced: Mark;
  heard: Mark;
}

/** How far a voice detector's end of speech strays from turn to turn. */
const JITTER_MS = 350;
const MOST_DRIFT = { steady: 0.03, uneven: 0.15 };
/** By how much a gap can be longer in a recording than in the spans. */
export const UNSEEN_MS = { least: -250, most: 1200 };
const MOST_SKIPPED = 5;
const LEAST_SHARE = 0.7;
/** Fewer turns than this, as a part of a call, fit it in many places. */
const FEWEST_OF_A_PART = 3;

const median = (values: number[]): number => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1] ?? 0;
const offsetOf = ({ traced, heard }: Pair): number => traced.atMs - heard.atMs;
const unseenOf = ({ traced, heard }: Pair): number | null =>
  traced.gapMs === null || heard.gapMs === null ? null : heard.gapMs - traced.gapMs;

function likeness(pair: Pair): number {
  const [{ traced, heard }, unseenMs] = [pair, unseenOf(pair)];
  const lengths =
    traced.speechMs === null || heard.speechMs === null
      ? 0
      : Math.abs(traced.speechMs - heard.speechMs) < 500
        ? 0.4
        : -0.4;
  const gaps = unseenMs === null || unseenMs < UNSEEN_MS.least ? 0 : unseenMs < UNSEEN_MS.most ? 0.4 : -0.4;
  return 1 + lengths + gaps + (traced.isUsers && (traced.gapMs === null) !== (heard.gapMs === null) ? -0.3 : 0);
}

/** The change of offset from one pair to the next, where 1 is all that jitter and drift explain. */
function slipOf(before: Pair, after: Pair): number {
  // The agent's own turn is placed by its audio, which takes a while to arrive.
  const jitterMs = before.traced.isUsers && after.traced.isUsers ? JITTER_MS : 2 * JITTER_MS;
  return (offsetOf(after) - offsetOf(before)) / (jitterMs + MOST_DRIFT.steady * (after.heard.atMs - before.heard.atMs));
}

function costOfStep(before: Pair, after: Pair): number {
  const slip = slipOf(before, after);
  if (Math.abs(slip) <= 1) return 0.5 * Math.abs(slip);
  // A cut takes any amount out of a recording. Little is ever added to one.
  const addedMs = offsetOf(before) - offsetOf(after);
  return addedMs < JITTER_MS + MOST_DRIFT.uneven * (after.heard.atMs - before.heard.atMs) ? 1.1 : Infinity;
}

/** The pairs, in order on both sides, that are most alike and keep their offset best. */
function bestChain(traced: readonly Mark[], heard: readonly Mark[]): Pair[] {
  type Link = Pair & { score: number; before?: Link };
  const recent: (Link | undefined)[][] = [];
  let best: Link | undefined;
  for (const one of traced) {
    const row = heard.map((other, place) => {
      if (one.isUsers !== other.isUsers) return undefined;
      const link: Link = { traced: one, heard: other, score: 0 };
      for (const earlier of recent) {
        for (let back = Math.max(place - 1 - MOST_SKIPPED, 0); back < place; back++) {
          const before = earlier[back];
          const score = before ? before.score - costOfStep(before, link) : 0;
          if (score > link.score) Object.assign(link, { score, before });
        }
      }
      link.score += likeness(link);
      if (link.score > (best?.score ?? 0)) best = link;
      return link;
    });
    if (recent.push(row) > MOST_SKIPPED + 1) recent.shift();
  }
  const chain: Pair[] = [];
  for (let link = best; link; link = link.before) chain.unshift(link);
  return chain;
}

/** A line through pairs with no cut between them. A drift too small to tell from jitter is taken for none. */
function anchorOf(run: Pair[], fileMs: number): Anchor {
  const pairs = run.some(({ traced }) => traced.isUsers) ? run.filter(({ traced }) => traced.isUsers) : run;
  const half = Math.ceil(pairs.length / 2);
  const slopes = pairs.slice(half).map((later, place) => {
    const earlier = pairs[place] ?? later;
    return (offsetOf(later) - offsetOf(earlier)) / (later.heard.atMs - earlier.heard.atMs);
  });
  const spanMs = (pairs.at(-1)?.heard.atMs ?? 0) - (pairs[0]?.heard.atMs ?? 0);
  const drift = pairs.length >= 4 && Math.abs(median(slopes)) * spanMs > 200 ? median(slopes) : 0;
  const offsetMs = median(pairs.map((pair) => offsetOf(pair) - drift * (pair.heard.atMs - fileMs)));
  return { fileMs, callMs: Math.round(fileMs + offsetMs), rate: 1 + drift };
}

function anchorsOf(chain: Pair[], { caller, agent }: HeardCall): Anchor[] {
  const sounds = [...caller.speech, ...agent.speech].sort((a, b) => a.from - b.from);
  const silences = gapsBetween(sounds).filter(
    (gap) => lengthOf(gap) > 0 && !sounds.some(({ from, to }) => from < gap.to && to > gap.from),
  );
  const lastSilenceIn = ({ from, to }: Interval): Interval | undefined =>
    silences.findLast((gap) => gap.from >= from && gap.to <= to);
  const anchors: Anchor[] = [];
  let [run, fileMs]: [Pair[], number] = [[], 0];
  const close = (nextFileMs: number): void => {
    if (run.length > 0) anchors.push(anchorOf(run, fileMs));
    [run, fileMs] = [[], nextFileMs];
  };
  for (const [place, pair] of chain.entries()) {
    const { traced, heard } = pair;
    const before = chain[place - 1];
    if (before && run.length > 0 && Math.abs(slipOf(before, pair)) > 1) {
      const startMs = heard.atMs - (heard.speechMs ?? 0);
      close(lastSilenceIn({ from: before.heard.atMs, to: startMs })?.to ?? startMs);
    }
    run.push(pair);
    if ((unseenOf(pair) ?? 0) >= UNSEEN_MS.least || (heard.gapMs ?? 0) <= 0) continue;
    // The gap itself was cut, so the answer is placed by its own first audio.
    const audioMs = heard.atMs + (heard.gapMs ?? 0);
    close(audioMs);
    anchors.push({ fileMs: audioMs, callMs: traced.atMs + (traced.gapMs ?? 0), rate: 1 });
    const next = chain[place + 1]?.heard;
    if (next) fileMs = next.atMs - (next.speechMs ?? 0);
  }
  close(0);
  return anchors;
}

/** Whether chance cannot explain the chain: its turns keep their spacing, or their gaps all differ by the same. */
function holdsTogether(chain: Pair[], isWhole: boolean): boolean {
  const pairs = chain.filter(({ traced }) => traced.isUsers);
  const steps = pairs.slice(1).map((pair, place) => {
    const before = pairs[place] ?? pair;
    return { slipMs: offsetOf(pair) - offsetOf(before), overMs: pair.heard.atMs - before.heard.atMs };
  });
  const drift = steps.length < 3 ? 0 : median(steps.map(({ slipMs, overMs }) => slipMs / overMs));
  const isSteady = Math.abs(drift) <= MOST_DRIFT.uneven;
  const kept = steps.filter(
    ({ slipMs, overMs }) => isSteady && Math.abs(slipMs - drift * overMs) <= JITTER_MS + overMs / 200,
  );
  const unseen = pairs.flatMap((pair) => unseenOf(pair) ?? []);
  const usualMs = median(unseen.filter((ms) => ms >= UNSEEN_MS.least));
  const agreeing = unseen.filter(
    (ms) => Math.abs(ms - usualMs) <= 200 && ms >= UNSEEN_MS.least && ms <= UNSEEN_MS.most,
  );
  const agree = (share: number): boolean => agreeing.length >= share * unseen.length;
  // Two calls from one script keep much the same spacing, so a clock that seems to drift must have more behind it.
  const keepsSpacing = kept.length >= 0.75 * steps.length && agree(Math.abs(drift) < 0.005 ? 0.5 : 0.75);
  return keepsSpacing || (agreeing.length >= (isWhole ? 2 : 3) && agree(0.75));
}

export type Alignment = { anchors: Anchor[]; matched: number } | { misfit: string };

export function align(traced: readonly Mark[], call: HeardCall, thresholds: Thresholds): Alignment {
  const heard = exchangesIn(call, thresholds).map(({ speech, answer: [audio] }): Mark => {
    const [first, last] = [speech[0], speech.at(-1)];
    if (!first || !last) return { isUsers: false, atMs: audio?.from ?? 0, speechMs: null, gapMs: null };
    return { isUsers: true, atMs: last.to, speechMs: last.to - first.from, gapMs: audio ? audio.from - last.to : null };
  });
  const chain = bestChain(traced, heard);
  const count = (marks: readonly Mark[]): number => marks.filter(({ isUsers }) => isUsers).length;
  const matched = count(chain.map((pair) => pair.heard));
  const anchors = anchorsOf(chain, call);
  // A recording may begin late or end early, so only the turns that it covers are owed a partner.
  const [first, last] = [chain[0], chain.at(-1)];
  const covered = traced.filter(
    ({ atMs }) => first && last && atMs >= offsetOf(first) && atMs <= offsetOf(last) + call.lengthMs,
  );
  const isEnough =
    matched >=
    Math.max(LEAST_SHARE * Math.max(count(covered), count(heard)), Math.min(count(traced), FEWEST_OF_A_PART), 1);
  if (isEnough && holdsTogether(chain, matched === count(traced) && matched === count(heard)))
    return { anchors, matched };
  return {
    misfit: `Its ${countOf(count(heard), "utterance")} ${count(heard) === 1 ? "does" : "do"} not line up with the call's ${countOf(count(traced), "turn")}.`,
  };
}
