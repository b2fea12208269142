import type { ReactNode } from "react";
import { countOf, formatMs, stageLabel } from "../../lib/base/wording";
import { STAGES } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Panel } from "../ui/panel";
import { stageColour } from "../ui/stage";
import { TimeChart } from "./time-chart";

interface StagesPanelProps {
  /** Narrows the view's filter. */
  service?: string;
  asrIncludesSilence?: boolean;
  height?: number;
}

export function StagesOverTimePanel({ service, asrIncludesSilence = false, height }: StagesPanelProps): ReactNode {
  const filter = { ...useView().filter, ...(service !== undefined && { service }) };
  return (
    <Panel
      title="Stages over time"
      about="Each stage's mean share of the latency. Means add up, so a bar's height is the mean latency."
    >
      <Loaded query={useApi("stageSeries", filter, { refresh: "steady" })}>
        {({ points, bucketMs }) =>
          points.some(({ measured }) => measured > 0) ? (
            <TimeChart
              title="Mean time in each stage over time"
              {...{ points, bucketMs, height }}
              isStacked
              releasesOf={filter}
              format={formatMs}
              note={({ measured }) => countOf(measured, "turn")}
              series={STAGES.filter((stage) => points.some(({ meanMs }) => (meanMs[stage] ?? 0) >= 0.5)).map(
                (stage) => ({
                  label: stageLabel(stage, { asrIncludesSilence }),
                  colour: stageColour(stage),
                  value: ({ meanMs }: (typeof points)[number]) => meanMs[stage],
                }),
              )}
            />
          ) : (
            <Empty>No turn here has a measured latency.</Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}
