import type { ReactNode } from "react";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { countOf, formatCount, formatMs, formatShare, STAGE_LABELS } from "../../lib/base/wording";
import type { Provider } from "../../lib/providers/providers";
import { providerLabel, standingOf } from "../../lib/providers/wording";
import type { ProviderStage } from "../../lib/turns/turn";
import { PERCENTILES } from "../charts/chart";
import { TimeChart } from "../charts/time-chart";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { NotReported, Panel } from "../ui/panel";
import { ColouredName, stageColour } from "../ui/stage";
import { Detail, Table, type Column } from "../ui/table";
import { Badge } from "../ui/verdict";

/** The busiest provider has its stage's colour. */
const coloursFor = (stage: ProviderStage): string[] =>
  [...new Set([stage, "tool", "llm", "asr", "tts", "endpointing"] as const)].map(stageColour);
const OWN_TIMES: Record<ProviderStage, string> = {
  asr: "From the end of speech to the transcript.",
  llm: "From the request to the first token, then on until there is a sentence to speak.",
  tts: "From the request to the first audio.",
};
const MISHAPS = [
  ["Errors", "errors"],
  ["Retries", "retries"],
  ["Fallbacks", "fallbacks"],
] as const;

interface StagePanelProps {
  stage: ProviderStage;
  providers: Provider[];
  bucketMs: number;
  rank: (typeof PERCENTILES)[number];
}

export function StagePanel({ stage, providers, bucketMs, rank }: StagePanelProps): ReactNode {
  const charted = providers.slice(0, coloursFor(stage).length);
  const points = (charted[0]?.points ?? []).map(({ at }, place) => ({
    at,
    own: charted.map((one) => one.points[place]),
  }));
  type Point = (typeof points)[number];
  const lines = charted.map((one, place) => ({
    label: providerLabel(one),
    colour: coloursFor(stage)[place] ?? "",
    place,
  }));
  const changes = [
    ...new Map(providers.flatMap((one) => one.changes).map((one) => [JSON.stringify(one), one])).values(),
  ];
  return (
    <Panel
      title={STAGE_LABELS[stage]}
      about={`${OWN_TIMES[stage]} Below a figure is its baseline, where that differs.`}
    >
      <TimeChart
        title={`${rank.toUpperCase()} of each ${STAGE_LABELS[stage]} provider over time`}
        {...{ points, bucketMs, changes }}
        format={formatMs}
        height={7.5}
        series={lines.map(({ place, label, colour }) => ({
          ...{ label: `${label} ${rank.toUpperCase()}`, colour },
          value: ({ own }: Point) => own[place]?.ownMs[rank] ?? null,
          thin:
            rank === "p99"
              ? { under: TURNS_FOR_P99, cases: ({ own }: Point) => own[place]?.ownMs.count ?? 0 }
              : undefined,
        }))}
      />
      <ProviderTable {...{ stage, providers }} />
      <div className="columns">
        {charted.some(({ firstSentenceMs }) => firstSentenceMs.count > 0) && (
          <TimeChart
            title={`${rank.toUpperCase()} of each LLM provider's first sentence over time`}
            {...{ points, bucketMs }}
            format={formatMs}
            height={7.5}
            series={lines.map(({ place, label, colour }) => ({
              ...{ label: `${label} first sentence`, colour },
              value: ({ own }: Point) => own[place]?.firstSentenceMs[rank] ?? null,
            }))}
          />
        )}
        {charted.some(({ errors }) => errors > 0) && (
          <TimeChart
            title={`Errors of each ${STAGE_LABELS[stage]} provider over time`}
            {...{ points, bucketMs }}
            format={formatCount}
            height={7.5}
            isStacked
            series={lines.map(({ place, label, colour }) => ({
              ...{ label: `${label} errors`, colour },
              value: ({ own }: Point) => own[place]?.errors ?? 0,
            }))}
          />
        )}
      </div>
    </Panel>
  );
}

/** A stand-in may have only a few turns outside the trouble that it served in. */
const LEAST_USUAL_TURNS = 30;
const LEAST_DIFFERENCE = 0.05;

function differsFromUsual(provider: Provider, msOf: (figures: Provider["usual"]) => number | null): boolean {
  const [ms, usualMs] = [msOf(provider), msOf(provider.usual)];
  if (usualMs === null || provider.usual.turns < LEAST_USUAL_TURNS) return false;
  return ms === null || Math.abs(ms - usualMs) > LEAST_DIFFERENCE * usualMs;
}

const time = (title: string, msOf: (figures: Provider["usual"]) => number | null): Column<Provider> => ({
  title,
  kind: "number",
  cell: (provider) => (
    <>
      {msOf(provider) === null ? <NotReported /> : formatMs(msOf(provider))}
      {differsFromUsual(provider, msOf) && <Detail title="Baseline">usually {formatMs(msOf(provider.usual))}</Detail>}
    </>
  ),
});

function ProviderTable({ stage, providers }: Pick<StagePanelProps, "stage" | "providers">): ReactNode {
  const view = useView();
  const turnsOf = ({ provider, model }: Provider): string =>
    view.turnsLink({ [`${stage}Provider`]: provider ?? "", [`${stage}Model`]: model ?? "", _sort: stage });
  return (
    <Table
      label={`${STAGE_LABELS[stage]} providers`}
      rows={providers}
      keyOf={providerLabel}
      folds
      columns={[
        {
          title: "Provider and model",
          kind: "prose",
          cell: (one) => (
            <Link href={turnsOf(one)}>
              <ColouredName colour={coloursFor(stage)[providers.indexOf(one)] ?? "transparent"}>
                {providerLabel(one)}
              </ColouredName>
            </Link>
          ),
        },
        {
          title: "Status",
          cell: (one) => <Badge tone={standingOf(one).isBad ? "bad" : "unknown"}>{standingOf(one).label}</Badge>,
        },
        {
          title: "Turns",
          kind: "number",
          about: "The turns that sent it a request, also those that another provider then answered.",
          cell: ({ turns }) => formatCount(turns),
        },
        ...PERCENTILES.map((name) => time(name.toUpperCase(), ({ ownMs }) => ownMs[name])),
        providers.some(({ firstSentenceMs }) => firstSentenceMs.count > 0) &&
          time("First sentence P95", ({ firstSentenceMs }) => firstSentenceMs.p95),
        ...MISHAPS.map(([title, name]): Column<Provider> => ({
          title,
          kind: "number",
          cell: ({ usual, ...own }) =>
            !own.reportsErrors ? (
              <NotReported />
            ) : (
              <>
                <span title={countOf(own[name], "turn")}>{formatShare(own[name] / own.turns)}</span>
                {usual.turns >= LEAST_USUAL_TURNS && usual[name] / usual.turns !== own[name] / own.turns && (
                  <Detail title="Baseline">usually {formatShare(usual[name] / usual.turns)}</Detail>
                )}
              </>
            ),
        })),
      ]}
    />
  );
}
