import type { ReactNode } from "react";
import { countOf, formatCount, STAGE_LABELS } from "../../lib/base/wording";
import { UNITS, type CostFigures } from "../../lib/cost/cost";
import { formatMoney, UNIT_LABELS } from "../../lib/cost/wording";
import { PROVIDER_STAGES } from "../../lib/turns/turn";
import { TimeChart } from "../charts/time-chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Loaded, Panel } from "../ui/panel";
import { stageColour } from "../ui/stage";

export function OverTimePanel(): ReactNode {
  const view = useView();
  const series = useApi("costSeries", view.filter, { refresh: "calm" });
  const unit = UNITS.find((name) => name === view.get("_unit")) ?? "perTurn";
  return (
    <Panel
      title="Cost over time"
      about="What could be priced, by stage. Drag across the bars to see their turns."
      aside={
        <Select
          label="Figure"
          value={unit}
          options={UNITS.map((name) => [name, UNIT_LABELS[name]])}
          onChange={(_unit) => view.choose({ _unit })}
        />
      }
    >
      <Loaded query={series}>
        {({ currency, bucketMs, points }) => (
          <TimeChart
            title={`Cost over time: ${UNIT_LABELS[unit].toLowerCase()}`}
            points={points}
            bucketMs={bucketMs}
            isStacked
            height={11}
            series={PROVIDER_STAGES.filter((stage) => points.some(({ stages }) => stages[stage]?.total)).map(
              (stage) => ({
                label: STAGE_LABELS[stage],
                colour: stageColour(stage),
                value: ({ stages }: CostFigures) => stages[stage]?.[unit] ?? null,
              }),
            )}
            // Axis ticks are round already, and have no room for padding zeros.
            format={(amount) => formatMoney(Number(amount.toPrecision(3)), currency, true)}
            note={({ turns, pricedTurns }) =>
              countOf(turns, "turn") +
              (pricedTurns < turns ? `, ${formatCount(turns - pricedTurns)} not fully priced` : "")
            }
          />
        )}
      </Loaded>
    </Panel>
  );
}
