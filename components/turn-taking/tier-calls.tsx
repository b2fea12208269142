import Link from "next/link";
import type { ReactNode } from "react";
import { clockTime } from "../../lib/base/clock-time";
import { formatCount, formatMs } from "../../lib/base/wording";
import type { Tier, TierBasis, TierCall } from "../../lib/turn-taking/tiers";
import { formatScore, TIER_LABELS } from "../../lib/turn-taking/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Loaded, NumberHeadings, Scrolling } from "../ui/panel";
import { formatMoment } from "../ui/time";
import { OpenList, Small } from "./parts";
import { LISTED } from "./turns-behind";

export function TierCalls({ tier, basis }: { tier: Tier; basis: TierBasis }): ReactNode {
  const view = useView();
  const parameters = { ...view.filter, tierBy: basis, latencyTier: tier.tier, limit: LISTED };
  const query = useApi("tierCalls", parameters, { refresh: "calm" });
  const row = (call: TierCall): ReactNode => (
    <tr key={call.conversationId}>
      <th scope="row">
        <Link href={view.callLink(call.conversationId)} prefetch={false}>
          {formatMoment(call.at, view.timeZone)}
        </Link>
      </th>
      <td>{[call.hungUp && "Hang-up", call.endReason].filter(Boolean).join(" · ")}</td>
      <td>
        {Object.entries(call.scores)
          .map(([name, score]) => `${name} ${formatScore(score)}`)
          .join(", ")}
      </td>
      <td className="number">{formatCount(call.turns)}</td>
      <td className="number">{formatCount(call.unanswered)}</td>
      <td className="number">{tier.tier === "unanswered" ? "no answer" : formatMs(call.latencyMs)}</td>
      <td className="number">
        {call.lengthMs === null ? <i className="muted">not over</i> : clockTime(call.lengthMs)}
      </td>
    </tr>
  );
  return (
    <OpenList title={`Calls: ${TIER_LABELS[tier.tier]}`}>
      <Loaded query={query}>
        {({ calls }) => (
          <Scrolling label="Calls">
            <table>
              <thead>
                <tr>
                  {["Call", "Ending", "Scores"].map((heading) => (
                    <th key={heading} scope="col">
                      {heading}
                    </th>
                  ))}
                  <NumberHeadings
                    titles={["Turns", "Unanswered", basis === "median" ? "Median turn" : "Slowest turn", "Length"]}
                  />
                </tr>
              </thead>
              <tbody>{calls.map(row)}</tbody>
            </table>
            {tier.calls > calls.length && (
              <Small>
                {calls.length} of {formatCount(tier.calls)}: hang-ups first, then the newest.
              </Small>
            )}
          </Scrolling>
        )}
      </Loaded>
    </OpenList>
  );
}
