// What limits the overview's figures.
import { Info } from "lucide-react";
import type { ReactNode } from "react";
import { countOf, FRAMEWORK_CAVEAT, incompleteCaveat } from "../../lib/base/wording";
import type { Coverage } from "../../lib/overview/coverage";
import type { Period } from "../../lib/overview/periods";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Notice } from "../ui/notice";
import { Popover } from "../ui/panel";
import styles from "./overview.module.css";

const MOST_REASONS = 3;

/** Stands above the figures when too many utterances are left out of them. */
export function CoverageNotice({ coverage }: { coverage: Coverage }): ReactNode {
  const view = useView();
  const reasons = useApi("warnings", view.filter, { refresh: "calm" }).data?.unmeasured ?? [];
  return (
    <Notice title="These figures are incomplete" about={JSON.stringify(view.conditions)}>
      <li>
        {incompleteCaveat(coverage)} <Link href={view.turnsLink({ unmeasured: true })}>See the turns</Link>
      </li>
      {reasons.slice(0, MOST_REASONS).map(({ text, turns }) => (
        <li key={text}>
          {countOf(turns, "turn")}: {text}
        </li>
      ))}
    </Notice>
  );
}

export function DataNotes({ fromFramework }: Period): ReactNode {
  const view = useView();
  const warnings = useApi("warnings", view.filter, { refresh: "calm" }).data?.warnings ?? [];
  const notes = [
    ...(fromFramework > 0 ? [FRAMEWORK_CAVEAT] : []),
    ...warnings.slice(0, MOST_REASONS).map(({ text, turns }) => `${countOf(turns, "turn")}: ${text}`),
  ];
  if (notes.length === 0) return null;
  const name = `${countOf(notes.length, "note")} on this data`;
  return (
    <Popover
      name={name}
      className={styles.notes}
      label={
        <>
          <Info /> {name}
        </>
      }
    >
      <strong>{name}</strong>
      {notes.map((note) => (
        <span key={note}>{note}</span>
      ))}
      <span>
        <Link href={view.link("/sources/")}>See the sources</Link>
      </span>
    </Popover>
  );
}
