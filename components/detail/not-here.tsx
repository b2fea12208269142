import type { ReactNode } from "react";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Empty } from "../ui/panel";

/** With `isAwaited`, the address is sound, and the page goes on asking. */
export function NotHere({ what, isAwaited }: { what: "turn" | "conversation"; isAwaited: boolean }): ReactNode {
  const view = useView();
  return (
    <Empty>
      <h1>{isAwaited ? `This ${what} is not here yet` : `This link names no ${what}`}</h1>
      {isAwaited && (
        <p role="status">
          Spans arrive a few seconds after their turn ends, and this page then shows them by itself. If nothing comes,
          they were sent elsewhere or are no longer kept.
        </p>
      )}
      <Link href={view.link(`/${what}s/`)}>Go to the {what}s</Link>
    </Empty>
  );
}
