import type { ReactNode } from "react";
import { formatCount, formatMs } from "../../lib/base/wording";
import type { TurnSpan } from "../../lib/detail/turn-spans";
import { labelAt, type AttributeValue } from "../../lib/spans/span";
import styles from "./detail.module.css";

export const signed = (ms: number): string => formatCount(ms + 0).replace("-", "−");

const textOf = (value: AttributeValue): string => (Array.isArray(value) ? JSON.stringify(value) : String(value));

export function errorOf({ attributes, events }: TurnSpan): string | null {
  const exception = events.findLast(({ name }) => name === "exception")?.attributes ?? {};
  const type = labelAt(attributes, "error.type") ?? labelAt(exception, "exception.type");
  return [type, labelAt(exception, "exception.message")].filter(Boolean).join(": ") || null;
}

const Pairs = ({ pairs }: { pairs: [name: string, value: ReactNode][] }): ReactNode => (
  <dl className={styles.pairs}>
    {pairs.map(([name, value], place) => (
      <div key={place}>
        <dt>{name}</dt>
        <dd>{value}</dd>
      </div>
    ))}
  </dl>
);

const pairsOf = (attributes: TurnSpan["attributes"]): [string, string][] =>
  Object.entries(attributes)
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([name, value]) => [name, textOf(value)]);

const Group = ({ title, pairs }: { title: string; pairs: [string, ReactNode][] }): ReactNode => (
  <div>
    <h3>{title}</h3>
    {pairs.length > 0 ? <Pairs pairs={pairs} /> : <p className="muted">None</p>}
  </div>
);

/** All that is stored of one span. */
export function SpanFacts({ span }: { span: TurnSpan }): ReactNode {
  const { from, to, clockShiftMs, otherService, removed } = span;
  return (
    <div role="group" aria-label={`Span ${span.name}`} className={`stack ${styles.facts}`}>
      <p>
        <code>{span.name}</code> ran from {signed(from)} to {signed(to)} ms
        {to < from ? ", so it ends before it starts" : `, ${formatMs(to - from)} in all`}.{" "}
        {span.failed && <strong className="bad">It failed: {errorOf(span) ?? "no error type was given"}. </strong>}
        <span className="muted">
          {clockShiftMs !== 0
            ? `Its clock differs from the agent's, so it was moved by ${signed(clockShiftMs)} ms into its parent: only its length can be trusted. `
            : otherService !== null && `It was timed by ${otherService}, whose clock may differ. `}
          {span.isNearby && "It is shown because it began during this turn; nothing else ties it to it. "}
          Span id <code>{span.spanId}</code>.
        </span>
      </p>
      <div className={styles.groups}>
        <Group title="Attributes" pairs={pairsOf(span.attributes)} />
        <div className="stack">
          <Group
            title="Events"
            pairs={span.events.map(({ name, at, attributes }) => [
              name,
              [`${signed(at)} ms`, ...pairsOf(attributes).map((pair) => pair.join(" = "))].join("\n"),
            ])}
          />
          <Group title="Resource" pairs={pairsOf(span.resource)} />
        </div>
      </div>
      {removed.length > 0 && (
        <p className="muted">
          Removed as possible content: <code>{removed.join(", ")}</code>. To store one, name it in{" "}
          <code>content.keep</code>.
        </p>
      )}
    </div>
  );
}
