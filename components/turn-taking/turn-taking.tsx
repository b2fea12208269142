"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatShare, OUTCOME_LABELS, OUTCOME_MEANINGS } from "../../lib/base/wording";
import { ratio } from "../../lib/overview/summary";
import { turnTakingVerdict } from "../../lib/turn-taking/wording";
import { BAD_OUTCOMES } from "../../lib/turns/turn";
import { TimeChart } from "../charts/time-chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { SelectionBar } from "../shell/selection";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel, Tile, Tiles } from "../ui/panel";
import { OUTCOME_COLOURS } from "./colours";
import { EndpointingPanel } from "./endpointing-panel";
import { GapsPanel } from "./gaps-panel";
import { FEW, formatPercent } from "./parts";
import { TiersPanel } from "./tiers-panel";

export function TurnTaking(): ReactNode {
  const query = useApi("turnTaking", useView().filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Turn-taking" />
      <Loaded query={query}>
        {(figures) =>
          figures.turns === 0 ? (
            <NoMatches />
          ) : (
            <>
              <p className="lead">{turnTakingVerdict(figures.total)}</p>
              <OutcomeTiles {...figures} />
              {figures.total.judged > 0 && <OutcomeCharts {...figures} />}
              <GapsPanel />
              <TiersPanel />
              <EndpointingPanel />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function OutcomeTiles({ total: { judged, accuracy, outcomes }, userTurns }: ReplyOf<"turnTaking">): ReactNode {
  const view = useView();
  return (
    <Tiles>
      <Tile
        label="Accuracy"
        value={accuracy === null ? null : formatShare(accuracy)}
        about="The share of judged turns that were clean. It is inferred from timing, not from what was said. A turn is not judged if the user only paused or hung up, or if its source cannot time it."
        href={view.turnsLink({ outcome: "clean" })}
      >
        {formatCount(outcomes.clean)} clean, {formatCount(userTurns - judged)} not judged
      </Tile>
      {BAD_OUTCOMES.map((outcome) => (
        <Tile
          key={outcome}
          label={OUTCOME_LABELS[outcome]}
          value={judged === 0 ? null : formatShare(outcomes[outcome] / judged)}
          about={`${OUTCOME_MEANINGS[outcome]}. As a share of the judged turns.`}
          href={view.turnsLink({ outcome })}
        >
          {judged > 0 && countOf(outcomes[outcome], "turn")}
        </Tile>
      ))}
    </Tiles>
  );
}

function OutcomeCharts({ points, bucketMs }: ReplyOf<"turnTaking">): ReactNode {
  type Point = (typeof points)[number];
  const shared = {
    points,
    bucketMs,
    format: formatPercent,
    height: 200,
    note: ({ judged }: Point) => countOf(judged, "judged turn"),
  };
  return (
    <>
      <div className="columns">
        <Panel
          title="Accuracy over time"
          hint={`Inferred from timing. A hollow point rests on fewer than ${FEW} turns.`}
        >
          <TimeChart
            {...shared}
            title="Accuracy over time"
            domain={[0, 1]}
            series={[
              {
                label: "Accuracy",
                colour: OUTCOME_COLOURS.clean,
                value: ({ accuracy }) => accuracy,
                isThin: ({ judged }) => judged < FEW,
              },
            ]}
          />
        </Panel>
        <Panel title="Faults over time" hint="As shares of the judged turns. Drag to select a stretch.">
          <TimeChart
            {...shared}
            title="Faults over time"
            isStacked
            series={BAD_OUTCOMES.map((outcome) => ({
              label: OUTCOME_LABELS[outcome],
              colour: OUTCOME_COLOURS[outcome],
              value: ({ outcomes, judged }: Point) => ratio(outcomes[outcome], judged),
            }))}
          />
        </Panel>
      </div>
      <SelectionBar />
    </>
  );
}
