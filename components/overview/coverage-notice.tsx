import Link from "next/link";
import type { ReactNode } from "react";
import { countOf, incompleteCaveat } from "../../lib/base/wording";
import type { Coverage } from "../../lib/overview/coverage";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Notice } from "../ui/panel";

const MOST_REASONS = 3;

/** Stands above the figures when too many utterances are left out of them. */
export function CoverageNotice({ coverage }: { coverage: Coverage }): ReactNode {
  const view = useView();
  const reasons = useApi("warnings", view.filter, { refresh: "calm" }).data?.unmeasured ?? [];
  return (
    <Notice title="These figures are incomplete">
      <li>
        {incompleteCaveat(coverage)}{" "}
        <Link href={view.turnsLink({ unmeasured: true })} prefetch={false}>
          See the turns
        </Link>
      </li>
      {reasons.slice(0, MOST_REASONS).map(({ text, turns }) => (
        <li key={text}>
          {countOf(turns, "turn")}: {text}
        </li>
      ))}
    </Notice>
  );
}
