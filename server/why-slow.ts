import type { Connections } from "../db/connections";
import { lineupOf, profilesOf, suspectsOf } from "../db/why-slow";
import { chanceOfExcess, FEWEST_CALLS, meanByCall } from "../lib/analysis/by-call";
import { isSameValue, leadFrom, slownessOf, standingOut, worthTesting } from "../lib/analysis/suspects";
import type { DimensionValue, Lead, Lineup } from "../lib/analysis/suspects";
import { conclude, grownPart, selectionOf, type Question, type WhySlow } from "../lib/analysis/why-slow";
import type { TurnFilter } from "../lib/api/filter";

const MOST_FINDINGS = 4;
/** A stretch of time is no slower than the rest if luck would make it this slow more often than this. */
const LUCK = 0.05;

/** Takes the best value, sets its turns aside and looks again, so that what merely goes with a cause drops out. */
async function leadsOf(db: Connections, filter: TurnFilter, question: Question, first: Lineup): Promise<Lead[]> {
  const isGrowth = selectionOf(question) === "time";
  const slowness = slownessOf(first, isGrowth);
  const leads: Lead[] = [];
  const setAside: DimensionValue[] = [];
  let lineup = first;
  while (slowness > 0 && leads.length < MOST_FINDINGS) {
    const clear = standingOut(lineup, isGrowth, slowness);
    const [best] = clear;
    if (!best) break;
    setAside.push(best);
    const after = await lineupOf(db, filter, question, lineup.suspects, setAside);
    const lead = leadFrom(best, clear, lineup, after, slowness);
    leads.push(lead);
    const named = [lead, ...lead.alike];
    lineup = { ...after, suspects: after.suspects.filter((one) => !named.some((other) => isSameValue(one, other))) };
  }
  return leads.sort((a, b) => Number(b.isCause) - Number(a.isCause) || b.explains - a.explains);
}

export async function whySlow(
  db: Connections,
  filter: TurnFilter,
  question: Question,
): Promise<Omit<WhySlow, "budgetsDiffer">> {
  const selection = selectionOf(question);
  const lineup = worthTesting(await lineupOf(db, filter, question, await suspectsOf(db, filter, question), []));
  const [inside, outside] = [meanByCall(lineup.all.inside.lots), meanByCall(lineup.all.outside.lots)];
  // With too few calls for a test, the stages can still say where those calls' time went.
  const isTestable = selection === "time" && Math.min(inside.lots, outside.lots) >= FEWEST_CALLS;
  const isClear = !isTestable || chanceOfExcess(inside, outside) < LUCK;
  const hasYardstick = selection !== "time" || outside.turns > 0;
  const found = hasYardstick ? await leadsOf(db, filter, question, lineup) : [];
  const { selected, rest, leads } = await profilesOf(db, filter, question, found);
  const findings = leads.map((lead) => ({ ...lead, part: grownPart(lead.its.partsMs, lead.others.partsMs) }));
  const evidence = { selection, budget: question.budget, selected, rest, findings };
  const result = conclude(evidence, isClear);
  const valuesTried = lineup.suspects.length;
  return { ...evidence, ...result, valuesTried, findings: result.conclusion === "not_slower" ? [] : findings };
}
