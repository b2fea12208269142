// Differences that are always there: the values whose turns are slower than other turns of their time, all along.
import type { Stage } from "../turns/turn";
import { clusteringOf, countHits, shareOf } from "./exceedance";
import { hasEnoughHitCalls, inOrderOfBlame, isSymptom, nameAmongAlike, StratifiedTurns } from "./suspects";
import type { Suspect } from "./suspects";
import { alongside, countCalls, having, thinByCall } from "./turn-table";
import type { DimensionValue, Rows, RowTest, TurnTable } from "./turn-table";

export interface Difference {
  /** One, or a pair. */
  values: DimensionValue[];
  alike: DimensionValue[];
  /** Its turns, less those of the differences found before it, and the turns of their time that lack it. */
  rows: Rows;
  others: Rows;
}

interface Search {
  table: TurnTable;
  /** Ways to tell a slow turn, such as by several thresholds. The one that shows a value best is used. */
  tests: RowTest[];
  /** The stage that makes some turns slower than others. */
  stageOf: (rows: Rows, others: Rows) => Stage | null;
}

const MOST_TURNS = 15_000;
const MOST_ROUNDS = 4;
/** For the log-likelihood ratio less its penalty. Luck passes it less than once in a hundred searches. */
const BAR = 4;
/** What this share of the turns has is the norm, and the rest are merely quick. */
const NORM = 0.8;
/** A pair is named if neither value by itself has this share of the pair's excess. */
const ALONE = 0.25;

interface Lead {
  suspect: Suspect;
  turns: StratifiedTurns;
  isHit: RowTest;
}

function bestLead(table: TurnTable, rows: Rows, tests: RowTest[]): Lead | undefined {
  const margin = ({ suspect }: Lead): number => suspect.evidence - suspect.penalty - Math.log(tests.length);
  const leads = tests.flatMap((isHit) => {
    const turns = new StratifiedTurns(table, rows, isHit, clusteringOf(table, rows, isHit).correlation);
    return turns
      .suspects()
      .slice(0, 5)
      .map((suspect) => ({ suspect, turns, isHit }));
  });
  return leads
    .filter((lead) => margin(lead) >= BAR)
    .sort((a, b) => margin(b) - margin(a))
    .find(({ suspect, isHit }) => {
      const own = rows.filter(having(table, [suspect]));
      return own.length < NORM * rows.length && hasEnoughHitCalls(table, own, isHit);
    });
}

/** The second value, where the first is slow only with it, and it only with the first. */
function partnerOf(table: TurnTable, rows: Rows, { suspect, isHit }: Lead): Suspect | undefined {
  const hasFirst = having(table, [suspect]);
  const second = bestLead(table, rows.filter(hasFirst), [isHit])?.suspect;
  if (!second || isSymptom(second) || isSymptom(suspect)) return undefined;
  const hasSecond = having(table, [second]);
  const shareWith = (first: boolean, other: boolean): number =>
    shareOf(
      countHits(
        rows.filter((row) => hasFirst(row) === first && hasSecond(row) === other),
        isHit,
      ),
    );
  const neither = shareWith(false, false);
  const alone = Math.max(shareWith(true, false), shareWith(false, true));
  return alone - neither < ALONE * (shareWith(true, true) - neither) ? second : undefined;
}

/** Takes the clearest, sets its turns aside and looks again, so that what merely goes with it drops out. */
export function standingDifferences({ table, tests, stageOf }: Search, all: Rows): Difference[] {
  const differences: Difference[] = [];
  for (let left = all; differences.length < MOST_ROUNDS;) {
    const thinned = thinByCall(table, left, MOST_TURNS);
    const lead = countCalls(table, thinned) > 1 ? bestLead(table, thinned, tests) : undefined;
    if (!lead) break;
    const second = partnerOf(table, thinned, lead);
    const suspects = second ? [lead.suspect, second] : [lead.suspect];
    const isSuspect = having(table, suspects);
    const stage = stageOf(
      thinned.filter(isSuspect),
      thinned.filter((row) => !isSuspect(row)),
    );
    const named = suspects.map((value) => {
      const partners = suspects.filter((other) => other !== value);
      return nameAmongAlike(table, thinned, value, stage, (one) =>
        lead.turns.evidenceFor(having(table, [one, ...partners])),
      );
    });
    const values = inOrderOfBlame(
      named.map(({ value }) => value),
      stage,
    );
    const isMember = having(table, values);
    const rows = left.filter(isMember);
    left = left.filter((row) => !isMember(row));
    const beside = alongside(left, rows);
    const others = beside.length < NORM * left.length && countCalls(table, beside.slice(0, 500)) > 1 ? beside : left;
    differences.push({ values, alike: named.flatMap(({ alike }) => alike), rows, others });
  }
  return differences;
}
