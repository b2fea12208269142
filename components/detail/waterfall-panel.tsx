import { Fragment, type CSSProperties, type MouseEvent, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { greatest } from "../../lib/base/collections";
import { multiplesBetween, roundStep } from "../charts/scale";
import { useView } from "../hooks/use-view";
import { Segments } from "../ui/choosers";
import { Panel, Scrolling } from "../ui/panel";
import type { Lane } from "./lane";
import { Cursor } from "./playback";
import type { Player } from "./player";
import { signed, SpanFacts } from "./span-facts";
import { lanesOf } from "./waterfall-lanes";
import styles from "./waterfall.module.css";

const LONGEST_UNTIMED_MS = 15_000;
const DEEPEST_INDENT = 6;
const MOST_TICKS = 9;

const indentAt = (depth: number): number => 14 * Math.min(depth, DEEPEST_INDENT);

interface WaterfallProps {
  detail: ReplyOf<"turn">;
  player: Player;
  children: ReactNode;
}

export function WaterfallPanel({ detail, player, children }: WaterfallProps): ReactNode {
  const { waterfall, turn, spans, recording } = detail;
  const view = useView();
  const waitMs = waterfall.gap.at(-1)?.to ?? 0;
  const isZoomed = view.get("_zoom") === "true" && waitMs > 0;
  // Where the source does not say when the answer ended, the spans show roughly how long it went on.
  const spansEnd = Math.min(greatest(spans.map((span) => span.to)) ?? 0, waterfall.end + LONGEST_UNTIMED_MS);
  const end =
    turn.answered !== false && waterfall.lastAudio === null ? Math.max(waterfall.end, spansEnd) : waterfall.end;
  const [from, to] = isZoomed ? [-0.08 * waitMs, 1.08 * waitMs] : [waterfall.start, Math.max(end, waterfall.start + 1)];
  const position = (ms: number): number => (100 * (Math.min(Math.max(ms, from), to) - from)) / (to - from);
  const placed = (start: number, stop: number): CSSProperties => ({
    left: `${position(start)}%`,
    width: `${position(stop) - position(start)}%`,
  });
  const ticks = multiplesBetween(from, to, Math.max(roundStep(to - from, MOST_TICKS), 1));
  const lanes = lanesOf(waterfall, turn, spans);
  const atMs = Date.parse(turn.at);
  const playFromClick = ({ clientX, currentTarget }: MouseEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    player.playTurn(detail, from + ((to - from) * (clientX - left)) / width);
  };

  const track = ({ bars, span }: Lane): ReactNode => (
    <div className={styles.track} data-plays={recording ? true : undefined} onClick={playFromClick}>
      {waitMs > 0 && <span className={styles.wait} style={placed(0, waitMs)} />}
      {ticks.map((tick) => (
        <span key={tick} className={styles.gridline} style={{ left: `${position(tick)}%` }} />
      ))}
      {bars
        .filter((bar) => bar.to >= from && bar.from <= to)
        .map((bar, order) => (
          <span
            key={order}
            title={bar.title}
            className={`${styles.bar} ${styles[bar.look] ?? ""}`}
            style={{ ...placed(bar.from, bar.to), color: bar.colour }}
          />
        ))}
      {span?.events
        .filter(({ at }) => span.request === null && at >= from && at <= to)
        .map(({ name, at }, order) => (
          <span
            key={order}
            title={`${name} at ${signed(at)} ms`}
            className={styles.event}
            style={{ left: `${position(at)}%` }}
          />
        ))}
      <Cursor player={player} fromMs={atMs + from} toMs={atMs + to} />
    </div>
  );

  const origin = waterfall.speechEnd === null ? "the turn's start" : "the end of speech";
  return (
    <Panel
      title="Waterfall"
      about={`Milliseconds from ${origin}. Open a span for its attributes${recording ? "; click the timeline to hear it from there" : ""}.`}
      aside={
        waitMs > 0 && (
          <Segments
            label="Zoom"
            value={isZoomed ? "wait" : "turn"}
            options={[
              ["turn", "Whole turn"],
              ["wait", "The wait"],
            ]}
            onChange={(zoom) => view.choose({ _zoom: zoom === "wait" || null })}
          />
        )
      }
    >
      {children}
      <Scrolling label="Timeline">
        <table className={styles.waterfall}>
          <thead>
            <tr>
              <th>Step</th>
              <th className={styles.figure}>Time</th>
              <th aria-label="Timeline">
                <div className={styles.track}>
                  {ticks.map((tick) => (
                    <span key={tick} className={styles.tick} style={{ left: `${position(tick)}%` }}>
                      {signed(tick)}
                    </span>
                  ))}
                </div>
              </th>
            </tr>
          </thead>
          <tbody>
            {lanes.map((lane, place) => {
              const { span } = lane;
              const isOpen = span !== undefined && span.spanId === view.get("_span");
              return (
                <Fragment key={span?.spanId ?? place}>
                  <tr className={lane.partAt === undefined ? undefined : styles.partRow}>
                    <th scope="row">
                      {span ? (
                        <button
                          aria-expanded={isOpen}
                          className={styles.opener}
                          style={{ paddingLeft: indentAt(span.depth) }}
                          onClick={() => view.choose({ _span: isOpen ? null : span.spanId })}
                        >
                          <LaneName {...lane} />
                        </button>
                      ) : (
                        <LaneName {...lane} />
                      )}
                    </th>
                    <td className={span?.request === null ? `${styles.figure} muted` : styles.figure}>{lane.figure}</td>
                    <td>{track(lane)}</td>
                  </tr>
                  {isOpen && (
                    <tr className={styles.opened}>
                      <td colSpan={3}>
                        <SpanFacts span={span} />
                      </td>
                    </tr>
                  )}
                </Fragment>
              );
            })}
          </tbody>
        </table>
      </Scrolling>
      <div className={`row small ${styles.legend}`}>
        {Object.entries(LOOKS)
          .filter(([look]) => lanes.some(({ bars }) => bars.some((bar) => bar.look === look)))
          .map(([look, meaning]) => (
            <span key={look}>
              <i className={styles[look]} /> {meaning}
            </span>
          ))}
      </div>
    </Panel>
  );
}

const LOOKS = {
  deciding: "Critical path",
  solid: "To first output",
  faint: "Streaming",
  striped: "Discarded or not timed",
  part: "Reported by the engine",
  thin: "Other span",
};

function LaneName({ name, detail, span, partAt, bars }: Lane): ReactNode {
  if (partAt !== undefined) {
    return (
      <span className={styles.partName} style={{ marginLeft: indentAt(partAt) }} title={detail ?? undefined}>
        {name}
      </span>
    );
  }
  return (
    <span className={styles.name}>
      <span title={[name, detail].join(" ").trim()}>
        <span className={span?.request === null ? undefined : styles.strong}>{name}</span>{" "}
        <span className="muted">{detail}</span>
      </span>
      {bars.some(({ look }) => look === "deciding") && <span role="img" aria-label="on the critical path" />}
      {span?.failed && <small className="bad">failed</small>}
      {span && span.clockShiftMs !== 0 && <small>clock moved</small>}
    </span>
  );
}
