import type { Connections } from "../../../db/clickhouse/connections";
import { lineupOf, profilesOf, suspectsOf } from "../../../db/queries/analysis/why-slow";
import { chanceOfExcess, FEWEST_CALLS, meanByCall } from "../../../lib/analysis/by-call";
import { isSameValue, leadFrom, namedFor, valuesAlike, type Lead } from "../../../lib/analysis/leads";
import { standingOut, worthTesting, type DimensionValue, type Lineup } from "../../../lib/analysis/suspects";
import { conclude, grownPart, isOnlyMeasuredApart, riseMs, selectionOf } from "../../../lib/analysis/why-slow";
import type { Finding, Question, WhySlow } from "../../../lib/analysis/why-slow";
import type { TurnFilter } from "../../../lib/api/filter";

const MOST_ROUNDS = 4;
/** A stretch of time is not clearly slower than the rest if luck would make it this slow more often than this. */
const LUCK = 0.05;

interface Search {
  lineup: Lineup;
  /** What there is to explain, summed over the turns in the selected time. */
  slowness: number;
  isClear: boolean;
}

/** Takes the best value, sets its turns aside and looks again, so that what merely goes with a cause drops out. */
async function leadsOf(
  db: Connections,
  filter: TurnFilter,
  question: Question,
  { lineup, slowness, isClear }: Search,
): Promise<Lead[]> {
  const isGrowth = selectionOf(question) === "time";
  const leads: Lead[] = [];
  const setAside: DimensionValue[] = [];
  while (slowness > 0 && setAside.length < MOST_ROUNDS) {
    const clear = standingOut(lineup, isGrowth, slowness).filter(({ isNew }) => isClear || isNew);
    const [best] = clear;
    if (!best) break;
    setAside.push(best);
    const after = await lineupOf(db, filter, question, lineup.suspects, setAside);
    const lead = leadFrom(best, valuesAlike(best, clear, lineup, after), slowness, isGrowth);
    if (lead.isCause || !best.isNorm) leads.push(lead);
    const named = [lead, ...lead.alike];
    lineup = { ...after, suspects: after.suspects.filter((one) => !named.some((other) => isSameValue(one, other))) };
  }
  return leads.sort((a, b) => Number(b.isCause) - Number(a.isCause) || b.explains - a.explains);
}

/** A lead's name depends on the stage that it slows, and its figures on its name, so it can take two passes. */
async function findingsOf(db: Connections, filter: TurnFilter, question: Question, leads: Lead[]): Promise<Finding[]> {
  if (leads.length === 0) return [];
  const described = async (some: Lead[]): Promise<Finding[]> =>
    (await profilesOf(db, filter, question, some)).leads.map((lead) => ({
      ...lead,
      isCause: lead.isCause && !isOnlyMeasuredApart(lead),
      part: grownPart(lead.its.partsMs, lead.others.partsMs),
    }));
  const findings = await described(leads);
  if (leads.every(({ alike }) => alike.length === 0)) return findings;
  return described(findings.map((one) => namedFor(one, one.part === "noAudio" ? one.its.stuckStage : one.part)));
}

export async function whySlow(
  db: Connections,
  filter: TurnFilter,
  question: Question,
): Promise<Omit<WhySlow, "budgetsDiffer">> {
  const selection = selectionOf(question);
  const isGrowth = selection === "time";
  const { selected, rest } = await profilesOf(db, filter, question, []);
  const lineup = worthTesting(await lineupOf(db, filter, question, await suspectsOf(db, filter, question), []));
  const [inside, outside] = [meanByCall(lineup.all.inside.callGroups), meanByCall(lineup.all.outside.callGroups)];
  // With too few calls for a test, the stages can still say where those calls' time went.
  const isTestable = isGrowth && Math.min(inside.callGroups, outside.callGroups) >= FEWEST_CALLS;
  const isClear = !isTestable || chanceOfExcess(inside, outside) < LUCK;
  const growthMs = rest.turns > 0 ? riseMs(selected.partsMs, rest.partsMs) : 0;
  const slowness = inside.turns * (isGrowth ? growthMs : inside.value);

  let leads = await leadsOf(db, filter, question, { lineup, slowness, isClear });
  const stage = grownPart(selected.partsMs, rest.partsMs);
  // The other stages' scatter can drown a cause that is plain in the one stage that it slows.
  if (isGrowth && slowness > 0 && stage && stage !== "noAudio" && !leads.some(({ isCause }) => isCause)) {
    const ofStage = { ...question, stage };
    const again = await lineupOf(db, filter, ofStage, lineup.suspects, []);
    const found = await leadsOf(db, filter, ofStage, { lineup: again, slowness, isClear });
    if (leads.length === 0 || found.some(({ isCause }) => isCause)) leads = found;
  }
  // A minor value that most turns have only looks slow because other trouble happened while it was there.
  const findings = (await findingsOf(db, filter, question, leads)).filter(
    ({ isCause, its, others }) => (its.waitMs ?? 0) > (others.waitMs ?? 0) && (isCause || its.turns <= others.turns),
  );
  const evidence = { selection, budget: question.budget, selected, rest, findings };
  const result = conclude(evidence, isClear);
  const valuesTried = lineup.suspects.length;
  return { ...evidence, ...result, valuesTried, findings: result.conclusion === "not_slower" ? [] : findings };
}
