import type { ReactNode } from "react";
import { formatChange } from "../../lib/analysis/comparison-wording";
import { WAIT_PARTS, type Profile, type WaitPart } from "../../lib/analysis/profile";
import { yardstickOf, type WhySlow } from "../../lib/analysis/why-slow";
import { partLabel } from "../../lib/analysis/why-wording";
import { formatCount, formatMs } from "../../lib/base/wording";
import { Notes, NotReported, Panel, Scrolling } from "../ui/panel";
import { ColouredName, stageColour } from "../ui/stage";
import styles from "./analysis.module.css";

const partColour = (part: WaitPart): string => (part === "noAudio" ? "var(--bad)" : stageColour(part));

export const PartName = ({ part, profile }: { part: WaitPart; profile: Profile }): ReactNode => (
  <ColouredName colour={partColour(part)}>{partLabel(part, profile)}</ColouredName>
);

const figure = (ms: number | null): ReactNode => (ms === null ? <NotReported /> : formatCount(ms));
const change = (ms: number): string => formatChange(Math.round(ms), "ms", "");

export function WaitPanel({ why }: { why: WhySlow }): ReactNode {
  const { selected, yardstick, conclusion } = why;
  const usual = yardstickOf(why);
  const isBudget = yardstick === "budget";
  const isReported = (part: WaitPart): boolean => (selected.partsMs[part] ?? why.usual.partsMs[part]) !== null;
  const shown = WAIT_PARTS.filter((part) =>
    part === "noAudio" ? selected.noAudioTurns + why.usual.noAudioTurns > 0 : isReported(part),
  );
  const absent = WAIT_PARTS.filter((part) => !isReported(part)).map((part) => partLabel(part, selected));
  const growth = (part: WaitPart): number => (selected.partsMs[part] ?? 0) - (usual.partsMs[part] ?? 0);
  const grown = shown.toSorted((a, b) => growth(b) - growth(a))[0];
  const extraMs = (selected.waitMs ?? 0) - (usual.waitMs ?? 0);
  // A few milliseconds of noise must not fill the width.
  const rightMs = Math.max(...shown.map(growth), (selected.waitMs ?? 0) / 10, 1);
  const leftMs = -Math.min(...shown.map(growth), 0);
  const widthOf = (ms: number): string => `${(100 * ms) / (leftMs + rightMs)}%`;
  return (
    <Panel
      title={why.selection === "over_budget" ? "Where the time over budget goes" : "Where the time went"}
      hint={`Each stage's mean share of the wait, in ms. ${isBudget ? "Hardly any turn is within budget, so each is held against what the budget allows it." : "These add up."}`}
    >
      <Scrolling label="Stages">
        <table className={styles.parts}>
          <thead>
            <tr>
              <th>Stage</th>
              <th className="number">{why.selection === "over_budget" ? "Over" : "Selected"}</th>
              <th className="number">{isBudget ? "Allowed" : why.selection === "time" ? "Usual" : "Rest"}</th>
              <th className="number">Change</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {shown.map((part) => (
              <tr key={part} className={part === grown && conclusion !== "not_slower" ? styles.grown : undefined}>
                <th scope="row">
                  <PartName part={part} profile={selected} />
                </th>
                <td className="number">{figure(selected.partsMs[part])}</td>
                <td className="number">{figure(usual.partsMs[part])}</td>
                <td className="number">{change(growth(part))}</td>
                <td>
                  <i
                    className={styles.growth}
                    style={{
                      marginLeft: widthOf(leftMs + Math.min(growth(part), 0)),
                      width: widthOf(Math.abs(growth(part))),
                      background: partColour(part),
                    }}
                  />
                </td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th scope="row">Wait</th>
              <td className="number">{figure(selected.waitMs)}</td>
              <td className="number">{figure(usual.waitMs)}</td>
              <td className="number">{change(extraMs)}</td>
              <td />
            </tr>
          </tfoot>
        </table>
      </Scrolling>
      <Notes
        notes={[
          ...(absent.length > 0 ? [`Not reported: ${absent.join(", ")}.`] : []),
          ...(selected.queueMs ? [`${formatMs(selected.queueMs)} a turn was spent in an engine's queue.`] : []),
        ]}
      />
    </Panel>
  );
}
