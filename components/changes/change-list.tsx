import type { ReactNode } from "react";
import { countOf, formatShare } from "../../lib/base/wording";
import type { Change } from "../../lib/changes/change";
import {
  BASIS_LABELS,
  causesLabel,
  changeFigure,
  changeTitle,
  isLoad,
  loadLabel,
  valueLabel,
} from "../../lib/changes/wording";
import { serviceLabel } from "../../lib/overview/now";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Detail, Table } from "../ui/table";
import { timesOf, turnsLink, whyLink } from "./links";

export const SampleNote = ({ sampledShare }: { sampledShare: number }): ReactNode =>
  sampledShare < 1 && (
    <p className="small">
      This rests on a sample of whole calls, {formatShare(sampledShare)} of the turns, and counts are scaled up. Narrow
      the range to read them all.
    </p>
  );

const shapeOf = ({ service, onset, moved, kind, affectedShare }: Change): string =>
  [
    serviceLabel(service),
    onset === "gradual" && "gradually",
    moved === "tail" && kind !== "failing" && `in about ${Math.max(Math.round(100 * affectedShare), 1)}% of turns`,
  ]
    .filter(Boolean)
    .join(", ");

function Cause(change: Change): ReactNode {
  const view = useView();
  const { causes, basis, alike } = change;
  if (isLoad(change))
    return (
      <>
        <strong>Load{basis && ` on ${causesLabel(causes)}`}</strong>
        <Detail>{loadLabel(change)}</Detail>
      </>
    );
  if (!basis) return <span className="muted">No value stands out</span>;
  return (
    <>
      <Link href={turnsLink(view, change)}>
        <strong>{causesLabel(causes)}</strong>
      </Link>
      <Detail title={alike.length > 0 ? `Goes with ${alike.map(valueLabel).join(" · ")}` : undefined}>
        {BASIS_LABELS[basis]}
      </Detail>
    </>
  );
}

export function ChangeList({ changes }: { changes: Change[] }): ReactNode {
  const view = useView();
  return (
    <Table
      label="Changes"
      rows={changes}
      folds
      columns={[
        {
          title: "Change",
          kind: "prose",
          cell: (change) => (
            <>
              <Link href={whyLink(view, change)} className={change.kind === "faster" ? "good" : "bad"}>
                <strong>{changeTitle(change)}</strong>
              </Link>
              <Detail>{shapeOf(change)}</Detail>
            </>
          ),
        },
        {
          title: "Likely cause",
          kind: "prose",
          about:
            "A value is blamed only if its turns were slower than others of the same time, or if the change begins and ends with it. Where all turns were hit alike, it is the stage's provider.",
          cell: (change) => <Cause {...change} />,
        },
        { title: "When", kind: "prose", cell: (change) => timesOf(change, view.timeZone) },
        {
          title: "Size",
          kind: "number",
          cell(change) {
            const { during, label, usual } = changeFigure(change);
            return (
              <>
                {during}
                <Detail>
                  {label}, usually {usual}
                </Detail>
              </>
            );
          },
        },
        {
          title: "Affected",
          kind: "number",
          cell: ({ calls, exampleTurnId }) => (
            <>
              {countOf(calls, "call")}
              {exampleTurnId && (
                <Detail>
                  <Link href={view.link("/turn/", { id: exampleTurnId })}>Example turn</Link>
                </Detail>
              )}
            </>
          ),
        },
      ]}
    />
  );
}
