import type { ReactNode } from "react";
import { durationMs } from "../../lib/base/duration";
import { countOf, formatCount } from "../../lib/base/wording";
import { isIncomplete } from "../../lib/overview/coverage";
import { formatSpan } from "../../lib/overview/now";
import type { Measure, Slo } from "../../lib/slo/slo";
import type { Standing } from "../../lib/slo/standing";
import * as words from "../../lib/slo/wording";
import { counted, useView } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Meter } from "../ui/meter";
import { Notes } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { formatMoment } from "../ui/time";
import type { Headline } from "../ui/verdict";
import { badTurnsOf, linkWithin } from "./links";

interface Props {
  slo: Measure;
  standing: Standing;
}

export const coveredOf = ({ firstTurnAt, to }: Standing): string =>
  formatSpan(Date.parse(to) - Date.parse(firstTurnAt ?? to));

export function headlineOf({ slo, standing }: Props, isPreview = false): Headline {
  const sentence = words.describeStanding(standing, slo);
  if (standing.isMet === null)
    return { tone: "unknown", label: isIncomplete(standing.coverage) ? "Incomplete" : "No data", sentence };
  if (!standing.isMet) return { tone: "bad", label: "Missed", sentence };
  if (standing.runsOutAt && !isPreview) return { tone: "caution", label: "At risk", sentence };
  return { tone: "good", label: "Met", sentence };
}

/** What a reader must know to trust the figures. */
export function Caveats({ slo, standing }: Props): ReactNode {
  const { timeZone } = useView();
  const { isPartial, firstTurnAt, allowedBad, total } = standing;
  const notes = [
    isPartial &&
      firstTurnAt !== null &&
      `The data covers only ${coveredOf(standing)} of ${words.theLast(durationMs(slo.window))}, from ${formatMoment(firstTurnAt, timeZone)}. The budget is that of the turns so far.`,
    allowedBad !== null &&
      allowedBad < 1 &&
      `With only ${countOf(total, "turn")}, one bad turn is enough to miss ${words.formatObjective(slo.objective)}.`,
  ];
  return <Notes notes={notes} />;
}

export function runOutOf({ isMet, burnRate, runsOutAt, to }: Standing): string | null {
  if (isMet === false) return "Spent";
  if (isMet === null || burnRate === null) return null;
  return runsOutAt ? `In ${formatSpan(Date.parse(runsOutAt) - Date.parse(to))}` : "Not at this pace";
}

export function StandingTiles({ slo, standing }: Props & { slo: Slo }): ReactNode {
  const view = useView();
  const { total, bad, isMet, allowedBad, budgetLeft, burnRate, recent, runsOutAt, from, to, coverage } = standing;
  const lately = words.theLast(recent.spanMs);
  const isMissed = isMet === false;
  return (
    <Tiles>
      <Tile
        label="Attainment"
        value={total > 0 ? words.formatAttainment(standing, slo.objective) : null}
        isBad={isMissed}
        about={`The share of eligible turns that were good, never rounded up. ${words.INDICATOR_MEANINGS[slo.indicator.type]}`}
      >
        of {countOf(total, "turn")}, for an objective of {words.formatObjective(slo.objective)}
        {isIncomplete(coverage) && (
          <>
            ;{" "}
            <span className="bad">
              <Figure
                to={counted(linkWithin(view, "/turns/", slo, { from, to, unmeasured: true }), coverage.unmeasured)}
              >
                {formatCount(coverage.unmeasured)} unmeasured
              </Figure>
            </span>
          </>
        )}
      </Tile>
      <Tile
        label="Budget left"
        value={budgetLeft === null ? null : words.formatBudgetLeft(budgetLeft)}
        isBad={isMissed}
        about="The error budget is the number of bad turns that the objective allows among those in the window. Below 0, it is overspent."
        picture={<Meter bars={[[budgetLeft, "var(--good)"]]} />}
      >
        {allowedBad !== null && (
          <>
            <Figure to={badTurnsOf(view, slo, { from, to }, bad)}>{countOf(bad, "bad turn")}</Figure>, of{" "}
            {formatCount(Math.floor(allowedBad))} allowed
          </>
        )}
      </Tile>
      <Tile
        label="Burn rate"
        value={burnRate === null ? null : words.formatBurnRate(burnRate)}
        isBad={(burnRate ?? 0) > 1}
        about={`The share of bad turns in ${lately}, divided by the share that is allowed. At 1×, the budget lasts exactly as long as the window.`}
      >
        {recent.total > 0 ? `${formatCount(recent.bad)} of ${countOf(recent.total, "turn")} bad` : "no turns"} in{" "}
        {lately}
      </Tile>
      <Tile
        label="Budget runs out"
        value={runOutOf(standing)}
        isBad={runsOutAt !== null || isMissed}
        about={`When the objective would be missed if turns kept coming as they did in ${lately}. Turns that leave the window give back what they spent.`}
      >
        {runsOutAt && `about ${formatMoment(runsOutAt, view.timeZone)}, `}
        {isMet === false ? "it comes back as bad turns leave the window" : `going by ${lately}`}
      </Tile>
    </Tiles>
  );
}
