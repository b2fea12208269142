import Link from "next/link";
import type { ReactNode } from "react";
import { TURNS_FOR_P99 } from "../../lib/base/percentile";
import { formatCount, formatMs, formatShare, STAGE_LABELS } from "../../lib/base/wording";
import type { Provider } from "../../lib/providers/providers";
import { providerLabel, standingOf } from "../../lib/providers/wording";
import type { ProviderStage } from "../../lib/turns/turn";
import styles from "../analysis/analysis.module.css";
import { PERCENTILES } from "../charts/chart";
import { TimeChart } from "../charts/time-chart";
import { useView } from "../hooks/use-view";
import { NotReported, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { ColouredName, stageColour } from "../ui/stage";

const COLOURS = (["llm", "tool", "asr", "tts", "endpointing"] as const).map(stageColour);
const OWN_TIMES: Record<ProviderStage, string> = {
  asr: "From the end of speech to the transcript.",
  llm: "From the request to the first token, then on until there is a sentence to speak.",
  tts: "From the request to the first audio.",
};
const MISHAPS = ["errors", "retries", "fallbacks"] as const;

interface StagePanelProps {
  stage: ProviderStage;
  providers: Provider[];
  bucketMs: number;
  rank: (typeof PERCENTILES)[number];
}

export function StagePanel({ stage, providers, bucketMs, rank }: StagePanelProps): ReactNode {
  const charted = providers.slice(0, COLOURS.length);
  const points = (charted[0]?.points ?? []).map(({ at }, place) => ({
    at,
    own: charted.map((one) => one.points[place]),
  }));
  type Point = (typeof points)[number];
  const lines = charted.map((one, place) => ({ label: providerLabel(one), colour: COLOURS[place] ?? "", place }));
  const changes = [
    ...new Map(providers.flatMap((one) => one.changes).map((one) => [JSON.stringify(one), one])).values(),
  ];
  return (
    <Panel title={STAGE_LABELS[stage]} hint={`${OWN_TIMES[stage]} Below each figure is its usual.`}>
      <Scrolling label={`${STAGE_LABELS[stage]} providers`}>
        <table className={styles.usuals}>
          <thead>
            <tr>
              <th>Provider and model</th>
              <th>Standing</th>
              <NumberHeadings
                titles={[
                  "Turns",
                  "P50",
                  "P95",
                  "P99",
                  ...(stage === "llm" ? ["First sentence P95"] : []),
                  "Errors",
                  "Retries",
                  "Fallbacks",
                ]}
              />
            </tr>
          </thead>
          <tbody>
            {providers.map((one, place) => (
              <ProviderRow key={providerLabel(one)} provider={one} colour={COLOURS[place] ?? "transparent"} />
            ))}
          </tbody>
        </table>
      </Scrolling>
      <TimeChart
        title={`${rank.toUpperCase()} of each ${STAGE_LABELS[stage]} provider over time`}
        {...{ points, bucketMs, changes }}
        format={formatMs}
        height={170}
        series={lines.map(({ place, label, colour }) => ({
          ...{ label: `${label} ${rank.toUpperCase()}`, colour },
          value: ({ own }: Point) => own[place]?.ownMs[rank] ?? null,
          isThin: ({ own }: Point) => rank === "p99" && (own[place]?.ownMs.count ?? 0) < TURNS_FOR_P99,
        }))}
      />
      {charted.some(({ firstSentenceMs }) => firstSentenceMs.count > 0) && (
        <TimeChart
          title={`${rank.toUpperCase()} of each LLM provider's first sentence over time`}
          {...{ points, bucketMs }}
          format={formatMs}
          height={120}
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
          height={110}
          isStacked
          series={lines.map(({ place, label, colour }) => ({
            ...{ label: `${label} errors`, colour },
            value: ({ own }: Point) => own[place]?.errors ?? 0,
          }))}
        />
      )}
    </Panel>
  );
}

function ProviderRow({ provider, colour }: { provider: Provider; colour: string }): ReactNode {
  const view = useView();
  const { stage, turns, ownMs, usual, firstSentenceMs } = provider;
  const { label, isBad } = standingOf(provider);
  const its = { [`${stage}Provider`]: provider.provider ?? "", [`${stage}Model`]: provider.model ?? "" };
  return (
    <tr>
      <th scope="row">
        <ColouredName colour={colour}>{providerLabel(provider)}</ColouredName>
      </th>
      <td>
        <span className={`${styles.badge} ${isBad ? styles.worse : ""}`}>{label}</span>
      </td>
      <td className="number">
        <Link href={view.turnsLink({ ...its, _sort: stage })} prefetch={false}>
          {formatCount(turns)}
        </Link>
      </td>
      {PERCENTILES.map((name) => (
        <td key={name} className="number">
          {ownMs[name] === null ? <NotReported /> : formatMs(ownMs[name])}
          {usual.ownMs[name] !== null && <small>{formatMs(usual.ownMs[name])}</small>}
        </td>
      ))}
      {stage === "llm" && (
        <td className="number">
          {firstSentenceMs.p95 === null ? <NotReported /> : formatMs(firstSentenceMs.p95)}
          {usual.firstSentenceMs.p95 !== null && <small>{formatMs(usual.firstSentenceMs.p95)}</small>}
        </td>
      )}
      {MISHAPS.map((name) => (
        <td key={name} className="number" title={`${formatCount(provider[name])} turns`}>
          {formatShare(provider[name] / turns)}
          {usual.turns > 0 && <small>{formatShare(usual[name] / usual.turns)}</small>}
        </td>
      ))}
    </tr>
  );
}
