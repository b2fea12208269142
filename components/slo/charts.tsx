import type { ReactNode } from "react";
import type { SloReport } from "../../lib/api/slo-routes";
import { countOf, formatCount } from "../../lib/base/wording";
import { ratio } from "../../lib/overview/summary";
import type { Measure } from "../../lib/slo/slo";
import { budgetOverTime } from "../../lib/slo/standing";
import { formatBudgetLeft, formatObjective } from "../../lib/slo/wording";
import { formatPercent } from "../charts/chart";
import { selectionIn } from "../charts/selection";
import { SelectionBar } from "../charts/selection-bar";
import { TimeChart } from "../charts/time-chart";
import type { Parameters } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { timeOf } from "../ui/time";
import { linkWithin } from "./links";

interface Props {
  slo: Measure;
  report: SloReport;
}

const HEIGHT = 11;

/** Of an SLO's filters, only the service decides what is released. */
const releasesOf = ({ filter }: Measure, points: SloReport["points"]): Parameters => ({
  service: filter.service,
  from: points[0]?.at,
});

export const BadShareChart = ({ slo, report: { points, bucketMs } }: Props): ReactNode => (
  <TimeChart
    title="The share of bad turns over time"
    {...{ points, bucketMs }}
    releasesOf={releasesOf(slo, points)}
    height={HEIGHT}
    isStacked
    series={[{ label: "Bad turns", colour: "var(--p95)", value: ({ bad, total }) => ratio(bad, total) }]}
    format={formatPercent}
    target={{
      value: 1 - slo.objective,
      label: `Allowed: ${formatObjective(Number((1 - slo.objective).toPrecision(8)))}`,
    }}
    note={({ bad, total }) => `${formatCount(bad)} of ${countOf(total, "turn")}`}
  />
);

export const BudgetChart = ({ slo, report: { points, bucketMs } }: Props): ReactNode => (
  <TimeChart
    title="The budget left over time"
    points={budgetOverTime(points, slo.objective)}
    bucketMs={bucketMs}
    releasesOf={releasesOf(slo, points)}
    height={HEIGHT}
    series={[{ label: "Budget left", colour: "var(--accent)", value: ({ left, total }) => (total > 0 ? left : null) }]}
    // The axis can run past the whole budget, where a label would be nonsense.
    format={(left) => (left > 1 ? "" : formatBudgetLeft(left))}
    target={{ value: 0, label: "Spent" }}
    top={1}
    note={({ bad }) => countOf(bad, "bad turn")}
  />
);

/** What can be done with a stretch that was brushed in one of the charts. */
export function Stretch({ slo }: { slo: Measure }): ReactNode {
  const view = useView();
  const selection = selectionIn(view);
  if (!selection) return null;
  const range = { from: timeOf(selection.fromMs), to: timeOf(selection.toMs) };
  return (
    <SelectionBar>
      <Link className="button" href={linkWithin(view, "/turns/", slo, range)}>
        See the turns
      </Link>
    </SelectionBar>
  );
}
