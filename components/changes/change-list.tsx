import Link from "next/link";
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
import table from "../analysis/analysis.module.css";
import { useView } from "../hooks/use-view";
import { Explain } from "../ui/panel";
import styles from "./changes.module.css";
import { timesOf, turnsLink, whyLink } from "./links";

export const SampleNote = ({ sampledShare }: { sampledShare: number }): ReactNode =>
  sampledShare < 1 && (
    <p className="muted">
      This rests on a sample of whole calls, {formatShare(sampledShare)} of the turns, and counts are scaled up. Narrow
      the range to read them all.
    </p>
  );

export function ChangeList({ changes }: { changes: Change[] }): ReactNode {
  return (
    <table className={`${table.folding} ${styles.list}`}>
      <thead>
        <tr>
          <th>Change</th>
          <th>
            Likely cause{" "}
            <Explain name="Likely cause">
              A value is blamed only if its turns were slower than others of the same time, or if the change begins and
              ends with it. Where all turns were hit alike, it is the stage&apos;s provider.
            </Explain>
          </th>
          <th>When</th>
          <th className="number">Size</th>
          <th className="number">Callers</th>
        </tr>
      </thead>
      <tbody>
        {changes.map((change) => (
          <ChangeRow key={JSON.stringify([change.service, change.from, change.kind, change.stage])} change={change} />
        ))}
      </tbody>
    </table>
  );
}

function ChangeRow({ change }: { change: Change }): ReactNode {
  const view = useView();
  const { kind, service, causes, basis, alike, moved, onset, affectedShare, calls, exampleTurnId } = change;
  const [[from, to], figure] = [timesOf(change, view.timeZone), changeFigure(change)];
  const shape = [
    onset === "gradual" && "gradually",
    moved === "tail" && kind !== "failing" && `in about ${Math.max(Math.round(100 * affectedShare), 1)}% of turns`,
  ];
  return (
    <tr>
      <th scope="row">
        <Link href={whyLink(view, change)} prefetch={false} className={kind === "faster" ? table.better : undefined}>
          {changeTitle(change)}
        </Link>
        <small>{[serviceLabel(service), ...shape].filter(Boolean).join(", ")}</small>
      </th>
      <td data-label="Likely cause">
        {isLoad(change) ? (
          <>
            <strong>Load{basis && ` on ${causesLabel(causes)}`}</strong>
            <small>{loadLabel(change)}</small>
          </>
        ) : basis ? (
          <>
            <Link href={turnsLink(view, change)} prefetch={false}>
              <strong>{causesLabel(causes)}</strong>
            </Link>
            <small title={alike.length > 0 ? `Goes with ${alike.map(valueLabel).join(" · ")}` : undefined}>
              {BASIS_LABELS[basis]}
            </small>
          </>
        ) : (
          <span className="muted">No value stands out</span>
        )}
      </td>
      <td data-label="When">
        {from}
        <small>{to}</small>
      </td>
      <td className="number" data-label="Size">
        {figure.during}
        <small>
          {figure.label}, usually {figure.usual}
        </small>
      </td>
      <td className="number" data-label="Callers">
        <Link href={turnsLink(view, change)} prefetch={false}>
          {countOf(calls, "call")}
        </Link>
        {exampleTurnId && (
          <small>
            <Link href={view.link("/turn/", { id: exampleTurnId })} prefetch={false}>
              A turn that shows it
            </Link>
          </small>
        )}
      </td>
    </tr>
  );
}
