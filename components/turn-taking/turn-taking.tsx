"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatShare, OUTCOME_LABELS, OUTCOME_MEANINGS } from "../../lib/base/wording";
import { ratio } from "../../lib/overview/summary";
import { turnTakingVerdict } from "../../lib/turn-taking/wording";
import { BAD_OUTCOMES } from "../../lib/turns/turn";
import { FEW, formatPercent, Sparkline } from "../charts/chart";
import { TimeChart } from "../charts/time-chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Panel } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { Answer, sentencesOf } from "../ui/verdict";
import { OUTCOME_COLOURS } from "./colours";
import { EndpointingPanel } from "./endpointing-panel";
import { GapsPanel } from "./gaps-panel";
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
              <Answer sentences={sentencesOf(turnTakingVerdict(figures.total))} />
              {figures.total.judged > 0 && <OutcomeCharts {...figures} />}
              <OutcomeTiles {...figures} />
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

function OutcomeTiles({ total: { judged, accuracy, outcomes }, userTurns, points }: ReplyOf<"turnTaking">): ReactNode {
  const view = useView();
  const trend = (outcome: keyof typeof outcomes): ReactNode => (
    <Sparkline
      values={points.map((point) => ratio(point.outcomes[outcome], point.judged))}
      colour={OUTCOME_COLOURS[outcome]}
    />
  );
  return (
    <Tiles>
      <Tile
        label="Accuracy"
        value={accuracy === null ? null : formatShare(accuracy)}
        about="Of the turns with a known outcome, the share that were clean. It is inferred from timing, not from what was said. The outcome is unknown if the user only paused or hung up, or if the spans cannot time the turn."
        to={view.turns({ outcome: "clean" }, outcomes.clean)}
        picture={trend("clean")}
      >
        {formatCount(outcomes.clean)} clean, {formatCount(userTurns - judged)} unknown
      </Tile>
      {BAD_OUTCOMES.map((outcome) => (
        <Tile
          key={outcome}
          label={OUTCOME_LABELS[outcome]}
          value={judged === 0 ? null : formatShare(outcomes[outcome] / judged)}
          about={`${OUTCOME_MEANINGS[outcome]}. As a share of the turns with a known outcome.`}
          to={view.turns({ outcome }, outcomes[outcome])}
          picture={trend(outcome)}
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
    height: 11,
    note: ({ judged }: Point) => countOf(judged, "turn"),
  };
  return (
    <div className="columns">
      <Panel title="Faults over time" about="As shares of the turns with a known outcome. Drag to select a stretch.">
        <TimeChart
          {...shared}
          title="Faults over time"
          isStacked
          top={0.05}
          series={BAD_OUTCOMES.map((outcome) => ({
            label: OUTCOME_LABELS[outcome],
            colour: OUTCOME_COLOURS[outcome],
            value: ({ outcomes, judged }: Point) => ratio(outcomes[outcome], judged),
          }))}
        />
      </Panel>
      <Panel
        title="Accuracy over time"
        about={`Inferred from timing. A hollow point rests on fewer than ${FEW} turns.`}
      >
        <TimeChart
          {...shared}
          title="Accuracy over time"
          top={1}
          series={[
            {
              label: "Accuracy",
              colour: OUTCOME_COLOURS.clean,
              value: ({ accuracy }) => accuracy,
              thin: { under: FEW, cases: ({ judged }) => judged },
            },
          ]}
        />
      </Panel>
    </div>
  );
}
