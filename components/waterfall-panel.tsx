import type { CSSProperties, ReactNode } from "react";
import type { Turn } from "../lib/turn";
import type { Waterfall } from "../lib/turns/waterfall";
import { formatCount } from "../lib/wording";
import { Panel, Scrolling } from "./panel";
import { useView } from "./use-view";
import { lanesOf } from "./waterfall-lanes";
import styles from "./waterfall.module.css";

const MOST_TICKS = 9;

function ticksBetween(from: number, to: number): number[] {
  const roughStep = Math.max((to - from) / MOST_TICKS, 1);
  const magnitude = 10 ** Math.floor(Math.log10(roughStep));
  const step = magnitude * ([1, 2, 5].find((factor) => factor * magnitude >= roughStep) ?? 10);
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, position) => (first + position) * step);
}

export function WaterfallPanel({ waterfall, turn }: { waterfall: Waterfall; turn: Turn }): ReactNode {
  const view = useView();
  const wantsZoom = view.get("_zoom") === "true";
  const waitMs = waterfall.gap.at(-1)?.to ?? 0;
  const isZoomed = wantsZoom && waitMs > 0;
  const [from, to] = isZoomed
    ? [-0.08 * waitMs, 1.08 * waitMs]
    : [waterfall.start, Math.max(waterfall.end, waterfall.start + 1)];
  const position = (ms: number): number => (100 * (Math.min(Math.max(ms, from), to) - from)) / (to - from);
  const placed = (start: number, end: number): CSSProperties => ({
    left: `${position(start)}%`,
    width: `${position(end) - position(start)}%`,
  });
  const ticks = ticksBetween(from, to);

  const zoom = waitMs > 0 && (
    <div className="row" style={{ gap: 6 }}>
      <button aria-pressed={!isZoomed} onClick={() => view.choose({ _zoom: null })}>
        Whole turn
      </button>
      <button aria-pressed={isZoomed} onClick={() => view.choose({ _zoom: true })}>
        The wait
      </button>
    </div>
  );
  const origin = waterfall.speechEnd === null ? "the turn's start" : "the end of speech";
  return (
    <Panel
      title="Waterfall"
      hint={`Milliseconds from ${origin}. A request is solid until its first output, and faint while it streams.`}
      aside={zoom}
    >
      <Scrolling label="Timeline">
        <table className={styles.waterfall}>
          <thead>
            <tr>
              <th>Step</th>
              <th className="number">Time</th>
              <th aria-label="Timeline">
                <div className={styles.track}>
                  {ticks.map((tick) => (
                    <span key={tick} className={styles.tick} style={{ left: `${position(tick)}%` }}>
                      {formatCount(tick + 0).replace("-", "−")}
                    </span>
                  ))}
                </div>
              </th>
            </tr>
          </thead>
          <tbody>
            {lanesOf(waterfall, turn).map(({ name, detail, figure, bars }, lane) => (
              <tr key={lane}>
                <th scope="row">
                  {name} <span className="muted">{detail}</span>
                </th>
                <td className="number">{figure}</td>
                <td>
                  <div className={styles.track}>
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
                  </div>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
    </Panel>
  );
}
