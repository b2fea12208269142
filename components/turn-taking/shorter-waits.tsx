import type { ReactNode } from "react";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import type { Pauses } from "../../lib/turn-taking/endpointing";
import { useView } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Meter } from "../ui/meter";
import { stageColour } from "../ui/stage";
import { Table, type Column } from "../ui/table";

type Row = Pauses["shorter"][number];

function formatSaving({ savedMs }: Row): string | null {
  if (savedMs === null) return null;
  const [least, most] = [Math.round(savedMs.least), Math.round(savedMs.most)];
  return least === most ? formatMs(most) : `${formatCount(least)} to ${formatMs(most)}`;
}

export function ShorterWaits(pauses: Pauses): ReactNode {
  return (
    <div className="stack tight">
      <h3>What a shorter wait would have done</h3>
      {pauses.shorter.length > 0 ? (
        <Replay {...pauses} />
      ) : (
        <p className="muted">
          {pauses.reported.turns === 0
            ? "No turn here reports the user's pauses. The Python add-on, the kit and recordings can."
            : "No wait can be replayed: it must be shorter than the typical one, and at least 100 ms."}
        </p>
      )}
    </div>
  );
}

function Replay({ reported, cutOff: today, shorter }: Pauses): ReactNode {
  const view = useView();
  const full = Math.max(...shorter.map(({ cutOff }) => cutOff.turns));
  const share = (unit: "turns" | "calls", title: string, about: string): Column<Row> => ({
    title,
    about,
    kind: "number",
    cell: ({ waitMs, cutOff }) => (
      <Figure to={view[unit]({ minPauseMs: waitMs }, cutOff[unit])}>
        {formatShare(cutOff[unit] / reported[unit])}
      </Figure>
    ),
  });
  return (
    <>
      <Table
        label="Shorter waits"
        rows={shorter.toReversed()}
        columns={[
          { title: "At most", cell: ({ waitMs }) => formatMs(waitMs) },
          shorter.some(({ savedMs }) => savedMs !== null) && {
            title: "Time saved",
            kind: "number",
            about:
              "How much sooner the mean turn would have been ended. The lower figure leaves out the time in which the recogniser was at work, which a shorter wait may not save.",
            cell: formatSaving,
          },
          share(
            "turns",
            "Turns cut off",
            "The user paused for this long and then went on, or was cut off already. It assumes a plain silence timer: a turn detector that reads the words would let some pauses pass.",
          ),
          share("calls", "Calls", "Calls in which the user would have been cut off at least once."),
          {
            title: "Size of the share",
            kind: "picture",
            cell: ({ cutOff }) => <Meter bars={[[cutOff.turns, stageColour("endpointing")]]} full={full} />,
          },
        ]}
      />
      <p className="small">
        Of <Figure to={view.turns({ minPauseMs: 0 }, reported.turns)}>{countOf(reported.turns, "turn")}</Figure> with
        known pauses. The shares include the {formatShare(today.turns / reported.turns)} of turns and{" "}
        {formatShare(today.calls / reported.calls)} of calls that are cut off today.
      </p>
    </>
  );
}
