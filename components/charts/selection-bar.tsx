import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import styles from "./chart.module.css";
import { clearing, describeSelection, keeping, NO_SELECTION, selectionIn, timesIn } from "./selection";

/** Floats at the bottom of the screen while something is selected. Children replace the usual next steps. */
export function SelectionBar({ children }: { children?: ReactNode }): ReactNode {
  const [view, pathname] = [useView(), usePathname()];
  const selection = selectionIn(view);
  if (!selection) return null;
  const times = timesIn(view, selection);
  const band = { minLatencyMs: selection.minLatencyMs ?? undefined, maxLatencyMs: selection.maxLatencyMs ?? undefined };
  return (
    <div role="group" aria-label="Selection" className={`row tight ${styles.selection}`}>
      <span>{describeSelection(selection, view.timeZone)}</span>
      {children ?? (
        <>
          {pathname !== "/why/" && (
            <Link className="button primary" href={view.link("/why/", keeping(view))}>
              Why slow?
            </Link>
          )}
          <Link className="button" href={view.turnsLink({ ...times, ...band })}>
            See the turns
          </Link>
          {(times.from ?? times.to) && (
            <button onClick={() => view.choose({ ...times, ...NO_SELECTION })}>Zoom in</button>
          )}
        </>
      )}
      <button type="button" onClick={() => view.choose(clearing(view))}>
        Clear
      </button>
    </div>
  );
}
