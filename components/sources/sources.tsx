"use client";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import {
  countOf,
  describeCoverage,
  formatCount,
  formatMs,
  formatShare,
  incompleteCaveat,
  listOf,
} from "../../lib/base/wording";
import { isIncomplete, sumCoverage } from "../../lib/overview/coverage";
import { serviceLabel } from "../../lib/overview/now";
import { PLATFORMS } from "../../lib/platforms";
import { ADVICE, fixFor, isMissing, SIGNALS } from "../../lib/sources/signals";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { InstrumentationNote } from "../ui/instrumentation-note";
import { Figure, Link } from "../ui/link";
import { Meter } from "../ui/meter";
import { NoMatches } from "../ui/no-matches";
import { Notice } from "../ui/notice";
import { Explain, Loaded, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { formatAge } from "../ui/time";
import { Answer, sentencesOf } from "../ui/verdict";
import styles from "./sources.module.css";

type Service = ReplyOf<"sources">["services"][number];

const SOURCE_NAMES: Record<string, string> = {
  kit: "The kit's convention",
  pipecat: "Pipecat",
  livekit: "LiveKit Agents",
  openinference: "Pipecat, through OpenInference",
  recording: "Recordings",
  ...Object.fromEntries(PLATFORMS.map(({ type, label }) => [type, `Call reports from ${label}`])),
};

export function Sources(): ReactNode {
  const sources = useApi("sources", useView().filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Sources">
        <Link className="button" href="/connect/">
          Connect an agent
        </Link>
      </PageHeading>
      <Loaded query={sources}>
        {({ services }) =>
          services.length === 0 ? (
            <NoMatches />
          ) : (
            <>
              <Answer sentences={sentencesOf(finding(services))} />
              {services.map((service) => (
                <ServicePanel key={service.service} service={service} nowMs={sources.dataUpdatedAt} />
              ))}
            </>
          )
        }
      </Loaded>
    </>
  );
}

function finding(services: Service[]): string {
  const agents = services.filter(({ turns }) => turns > 0);
  if (agents.length === 0) return "Spans arrive, but none of them makes a turn.";
  const coverage = sumCoverage(agents.map(({ utterances }) => utterances));
  const incomplete = agents.filter(({ utterances }) => isIncomplete(utterances));
  const names = listOf(incomplete.map(({ service }) => serviceLabel(service)));
  const caveat = incomplete.length > 0 ? ` The figures of ${names} are incomplete.` : "";
  return `${countOf(agents.length, "service")} sent turns. ${describeCoverage(coverage)}${caveat}`;
}

function ServicePanel({ service, nowMs }: { service: Service; nowMs: number }): ReactNode {
  const { source, turns, calls, sampleRate, estimatedCalls, lastReceivedAt, warnings, truncatedSpans } = service;
  const view = useView();
  const lastSpan = lastReceivedAt && `Last span ${formatAge(nowMs - Date.parse(lastReceivedAt))}.`;
  const facts = [
    source
      ? `${SOURCE_NAMES[source] ?? source}.`
      : "Its spans make no turns here, which is right for an engine, a backend or test calls.",
    lastSpan,
    source &&
      sampleRate < 1 &&
      `Sampled at ${formatShare(sampleRate)}, so about ${countOf(estimatedCalls, "call")} took place.`,
  ];
  return (
    <Panel
      title={serviceLabel(service.service)}
      about={source ? "A service is assumed to send every call. If it samples, set its sampleRate." : undefined}
      aside={
        source && (
          <span>
            <Figure to={view.turns({ service: service.service }, turns)}>{countOf(turns, "turn")}</Figure> in{" "}
            {countOf(calls, "call")}
          </span>
        )
      }
    >
      <p className="small">{facts.filter(Boolean).join(" ")}</p>
      <InstrumentationNote {...service} />
      {service.unseenMs !== null && (
        <p>
          Its own figures read{" "}
          <strong>
            {formatMs(Math.abs(service.unseenMs))} {service.unseenMs < 0 ? "longer" : "shorter"}
          </strong>{" "}
          than recordings, at the median of {countOf(service.timedTwice, "turn")} with both.
        </p>
      )}
      {service.utterances.unmeasured > 0 && <Unmeasured {...service} />}
      {(warnings.length > 0 || truncatedSpans > 0) && (
        <Notice title={`Problems in the spans of ${service.service || "this service"}`}>
          {warnings.map((warning) => (
            <li key={warning.text}>
              {countOf(warning.turns, "turn")}: {warning.text}
            </li>
          ))}
          {truncatedSpans > 0 && (
            <li>The sender&apos;s SDK cut {countOf(truncatedSpans, "span")} short at its limits.</li>
          )}
        </Notice>
      )}
      <div className={source ? styles.parts : undefined}>
        {source && <Signals {...service} source={source} />}
        <Arrivals {...service} />
      </div>
    </Panel>
  );
}

function Unmeasured({ service, utterances, unmeasured }: Service): ReactNode {
  const view = useView();
  return (
    <Notice title={`Unmeasured turns of ${service || "this service"}`}>
      <li>
        {incompleteCaveat(utterances)}{" "}
        <Figure to={view.turns({ service, unmeasured: true }, utterances.unmeasured)}>See the turns</Figure>
      </li>
      {unmeasured.map(({ text, turns }) => (
        <li key={text}>
          {countOf(turns, "turn")}: {text}
        </li>
      ))}
    </Notice>
  );
}

function Signals({ coverage, utterances, source }: Service & { source: string }): ReactNode {
  const rows = SIGNALS.filter((signal) => coverage[signal].of > 0).map((signal) => ({
    signal,
    share: coverage[signal].reported / coverage[signal].of,
    isShort: signal === "latency" ? isIncomplete(utterances) : isMissing(coverage[signal]),
  }));
  return (
    <Table
      label="What can be measured"
      rows={rows}
      columns={[
        {
          title: "What can be measured",
          cell: ({ signal, isShort }) => (
            <>
              {ADVICE[signal].label}{" "}
              {isShort && <Explain name={`Missing: ${ADVICE[signal].label}`}>{fixFor(signal, source)}</Explain>}
            </>
          ),
        },
        {
          title: "Share",
          kind: "picture",
          cell: ({ share, isShort }) => <Meter bars={[[share, isShort ? "var(--p95)" : "var(--good)"]]} />,
        },
        { title: "Reported", kind: "number", cell: ({ share }) => formatShare(share) },
        {
          title: "Of",
          cell: ({ signal }) => (
            <span className="small">
              {formatCount(coverage[signal].of)} {ADVICE[signal].among}
            </span>
          ),
        },
      ]}
    />
  );
}

const Arrivals = ({ spans, droppedAttributes }: Service): ReactNode => (
  <div className="stack">
    <div>
      <h3 className={`small ${styles.heading}`}>Spans that arrived</h3>
      <ul className={styles.names}>
        {spans.map(({ name, count }) => (
          <li key={name}>
            <code>{name}</code> <span className="muted">{formatCount(count)}</span>
          </li>
        ))}
      </ul>
    </div>
    <div>
      <h3 className={`small ${styles.heading}`}>Attributes dropped as possible content</h3>
      {droppedAttributes.length === 0 ? (
        <p className="muted">None.</p>
      ) : (
        <>
          <ul className={styles.names}>
            {droppedAttributes.map((name) => (
              <li key={name}>
                <code>{name}</code>
              </li>
            ))}
          </ul>
          <p className="small">
            To keep one from now on, name it under <code>content.keep</code> or <code>dimensions</code> in the
            configuration.
          </p>
        </>
      )}
    </div>
  </div>
);
