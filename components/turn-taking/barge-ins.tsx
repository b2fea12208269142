"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatMs, formatShare, OVERLAP_LABELS } from "../../lib/base/wording";
import { bargeInVerdict } from "../../lib/turn-taking/wording";
import { OVERLAP_KINDS, type OverlapKind } from "../../lib/turns/turn";
import { FEW, formatPercent, percentileEntry, Sparkline } from "../charts/chart";
import { TimeChart } from "../charts/time-chart";
import { UnheardPanel } from "../cost/unheard-panel";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { Answer, sentencesOf } from "../ui/verdict";
import { OVERLAP_COLOURS } from "./colours";
import { ReactionsPanel } from "./reactions-panel";

type Figures = ReplyOf<"bargeIns">;
type Point = Figures["points"][number];

const MEANINGS: Record<OverlapKind, string> = {
  barge_in: "The user spoke over the answer, and the agent stopped.",
  false_barge_in: "The agent stopped for a sound with no words, or went on with the same answer afterwards.",
  missed: "The user kept speaking, and the agent talked through it.",
  backchannel: "The user made a short sound, such as “mm-hm”, and the agent rightly went on.",
};

export function BargeIns(): ReactNode {
  const query = useApi("bargeIns", useView().filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Barge-ins" />
      <Loaded query={query}>
        {(figures) =>
          figures.turns === 0 ? (
            <NoMatches />
          ) : (
            <>
              <Answer sentences={sentencesOf(bargeInVerdict(figures.rates, figures.reactions))} />
              <div className="columns">
                <RateChart {...figures} />
                <StopChart {...figures} />
              </div>
              <RateTiles {...figures} />
              {figures.reactions.bargeIns > 0 && <ReactionsPanel {...figures} />}
              <UnheardPanel />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function RateTiles({ rates, points }: Figures): ReactNode {
  const view = useView();
  return (
    <Tiles>
      {OVERLAP_KINDS.map((kind) => {
        const { rate, affected, answers } = rates[kind];
        return (
          <Tile
            key={kind}
            label={OVERLAP_LABELS[kind]}
            value={rate === null ? null : formatShare(rate)}
            about={`${MEANINGS[kind]} As a share of the answers whose source can tell this.`}
            to={view.turns({ overlap: kind }, affected)}
            picture={
              <Sparkline values={points.map((point) => point.rates[kind].rate)} colour={OVERLAP_COLOURS[kind]} />
            }
          >
            {rate === null ? "These spans cannot show it" : `${formatCount(affected)} of ${countOf(answers, "answer")}`}
          </Tile>
        );
      })}
    </Tiles>
  );
}

function RateChart({ rates, points, bucketMs }: Figures): ReactNode {
  const kinds = OVERLAP_KINDS.filter((kind) => rates[kind].rate !== null);
  return (
    <Panel title="Rates over time" about={`Shares of answers. A hollow point rests on fewer than ${FEW}.`}>
      {kinds.length === 0 ? (
        <Empty>Not reported.</Empty>
      ) : (
        <TimeChart
          title="Overlap rates over time"
          {...{ points, bucketMs }}
          height={11}
          format={formatPercent}
          top={0.05}
          note={(point) => countOf(Math.max(...kinds.map((kind) => point.rates[kind].answers)), "answer")}
          series={kinds.map((kind) => ({
            label: OVERLAP_LABELS[kind],
            colour: OVERLAP_COLOURS[kind],
            value: (point: Point) => point.rates[kind].rate,
            thin: { under: FEW, cases: (point: Point) => point.rates[kind].answers },
          }))}
        />
      )}
    </Panel>
  );
}

function StopChart({ rates, reactions, targetsMs, points, bucketMs }: Figures): ReactNode {
  const wasNone = reactions.bargeIns === 0 && rates.barge_in.rate !== null;
  return (
    <Panel
      title="Time to stop"
      about={`From the user's first sound to silence. A hollow P95 rests on fewer than ${FEW}.`}
    >
      {reactions.times.total.ms.count === 0 ? (
        <Empty>{wasNone ? "There was no barge-in to time." : "Not reported."}</Empty>
      ) : (
        <TimeChart
          title="Time to stop over time"
          {...{ points, bucketMs }}
          height={11}
          format={formatMs}
          note={({ stopMs }) => countOf(stopMs.count, "barge-in")}
          target={{ value: targetsMs.total, label: `Target ${formatMs(targetsMs.total)}` }}
          series={[
            { ...percentileEntry("p50"), value: ({ stopMs }) => stopMs.p50 },
            {
              ...percentileEntry("p95"),
              value: ({ stopMs }) => stopMs.p95,
              thin: { under: FEW, cases: ({ stopMs }) => stopMs.count },
            },
          ]}
        />
      )}
    </Panel>
  );
}
