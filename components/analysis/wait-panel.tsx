import type { ReactNode } from "react";
import { formatChange } from "../../lib/analysis/comparison-wording";
import { WAIT_PARTS, type Profile, type WaitPart } from "../../lib/analysis/profile";
import { yardstickOf, type WhySlow } from "../../lib/analysis/why-slow";
import { partLabel } from "../../lib/analysis/why-wording";
import { formatCount, formatMs } from "../../lib/base/wording";
import { Meter } from "../ui/meter";
import { Notes, NotReported, Panel } from "../ui/panel";
import { ColouredName, stageColour } from "../ui/stage";
import { Table } from "../ui/table";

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
  // Null is the whole wait.
  const msOf = (profile: Pick<Profile, "partsMs" | "waitMs">, part: WaitPart | null): number | null =>
    part ? profile.partsMs[part] : profile.waitMs;
  const growth = (part: WaitPart | null): number => (msOf(selected, part) ?? 0) - (msOf(usual, part) ?? 0);
  const [grown] = shown.toSorted((a, b) => growth(b) - growth(a));
  // A few milliseconds of noise must not fill the width.
  const fullMs = Math.max(...shown.map(growth), (selected.waitMs ?? 0) / 10, 1);
  return (
    <Panel
      title={why.selection === "over_budget" ? "Where the slow turns lose time" : "Where the time went"}
      about={`Each stage's mean in the turns with audio. No audio is what the other turns add to the mean wait. ${isBudget ? "Hardly any turn is within budget, so each stage is compared with its budget." : "These add up."}`}
    >
      <Table<WaitPart | null>
        label="Stages"
        rows={[...shown, null]}
        lookOf={(part) => (!part || (part === grown && conclusion !== "not_slower")) && "strong"}
        columns={[
          { title: "Stage (ms)", cell: (part) => (part ? <PartName part={part} profile={selected} /> : "Wait") },
          {
            title: why.selection === "over_budget" ? "Slow turns" : "Selected",
            kind: "number",
            cell: (part) => figure(msOf(selected, part)),
          },
          {
            title: isBudget ? "Budget" : why.selection === "time" ? "Usual" : "Others",
            kind: "number",
            cell: (part) => figure(msOf(usual, part)),
          },
          { title: "Change", kind: "number", cell: (part) => change(growth(part)) },
          {
            title: "Rise",
            kind: "picture",
            cell: (part) => part && <Meter bars={[[growth(part), partColour(part)]]} full={fullMs} />,
          },
        ]}
      />
      <Notes
        notes={[
          ...(absent.length > 0 ? [`Not reported: ${absent.join(", ")}.`] : []),
          ...(selected.queueMs ? [`${formatMs(selected.queueMs)} per turn was spent in an engine's queue.`] : []),
        ]}
      />
    </Panel>
  );
}
