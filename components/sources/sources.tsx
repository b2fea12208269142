"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, describeCoverage, formatCount, formatShare, incompleteCaveat, listOf } from "../../lib/base/wording";
import { isIncomplete, sumCoverage } from "../../lib/overview/coverage";
import { serviceLabel } from "../../lib/overview/now";
import { ADVICE, fixFor, isMissing, SIGNALS } from "../../lib/sources/signals";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { InstrumentationNote } from "../ui/instrumentation-note";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Notice, Panel } from "../ui/panel";
import { formatAge } from "../ui/time";
import styles from "./sources.module.css";

type Service = ReplyOf<"sources">["services"][number];

const SOURCE_NAMES: Record<string, string> = {
  kit: "The kit's convention",
  pipecat: "Pipecat",
  livekit: "LiveKit Agents",
  openinference: "Pipecat, through OpenInference",
};

export function Sources(): ReactNode {
  const sources = useApi("sources", useView().filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Sources" />
      <Loaded query={sources}>
        {({ services }) =>
          services.length === 0 ? (
            <NoMatches />
          ) : (
            <>
              <p className="lead">{finding(services)}</p>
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
  const sampling =
    sampleRate < 1
      ? `Sampled at ${formatShare(sampleRate)}, so about ${countOf(estimatedCalls, "call")} took place.`
      : "Taken to send every call; if it samples, set its sampleRate.";
  const hint = source
    ? [`${SOURCE_NAMES[source] ?? source}.`, lastSpan, sampling]
    : ["Its spans make no turns here, which is right for an engine or a backend.", lastSpan];
  return (
    <Panel
      title={service.service || "No service name"}
      hint={hint.join(" ")}
      aside={
        source && (
          <Link href={view.turnsLink({ service: service.service })} prefetch={false}>
            {countOf(turns, "turn")} in {countOf(calls, "call")}
          </Link>
        )
      }
    >
      <InstrumentationNote {...service} />
      {service.utterances.unmeasured > 0 && <Unmeasured {...service} />}
      {(warnings.length > 0 || truncatedSpans > 0) && (
        <Notice title={`Faults in the spans of ${service.service || "this service"}`}>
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
        <Link href={view.turnsLink({ service, unmeasured: true })} prefetch={false}>
          See the turns
        </Link>
      </li>
      {unmeasured.map(({ text, turns }) => (
        <li key={text}>
          {countOf(turns, "turn")}: {text}
        </li>
      ))}
    </Notice>
  );
}

const Signals = ({ coverage, utterances, source }: Service & { source: string }): ReactNode => (
  <div>
    <h3 className={styles.heading}>What can be measured</h3>
    <ul className={styles.signals}>
      {SIGNALS.filter((signal) => coverage[signal].of > 0).map((signal) => {
        const { reported, of } = coverage[signal];
        const isShort = signal === "latency" ? isIncomplete(utterances) : isMissing(coverage[signal]);
        return (
          <li key={signal}>
            <span>{ADVICE[signal].label}</span>
            <span className={styles.bar} data-short={isShort} aria-hidden>
              <span style={{ width: `${(100 * reported) / of}%` }} />
            </span>
            <strong>{formatShare(reported / of)}</strong>
            <span className={styles.among}>
              of {formatCount(of)} {ADVICE[signal].among}
            </span>
            {isShort && <p className={styles.fix}>{fixFor(signal, source)}</p>}
          </li>
        );
      })}
    </ul>
  </div>
);

const Arrivals = ({ spans, droppedAttributes }: Service): ReactNode => (
  <div className="stack">
    <div>
      <h3 className={styles.heading}>Spans that arrived</h3>
      <ul className={styles.names}>
        {spans.map(({ name, count }) => (
          <li key={name}>
            <code>{name}</code> <span className="muted">{formatCount(count)}</span>
          </li>
        ))}
      </ul>
    </div>
    <div>
      <h3 className={styles.heading}>Attributes dropped as possible content</h3>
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
          <p className={styles.among}>
            To keep one from now on, name it under <code>content.keep</code> or <code>dimensions</code> in the
            configuration.
          </p>
        </>
      )}
    </div>
  </div>
);
