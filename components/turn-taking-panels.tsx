import Link from "next/link";
import type { ReactNode } from "react";
import { ratio, type Summary } from "../lib/figures/summary";
import { OUTCOMES, OVERLAP_KINDS, type Outcome, type OverlapKind } from "../lib/turn";
import { formatCount, formatShare, NOT_REPORTED, OUTCOME_LABELS, OVERLAP_LABELS } from "../lib/wording";
import { Empty, Panel } from "./panel";
import { useView } from "./use-view";

export const OUTCOME_MEANINGS: Record<Outcome, string> = {
  clean: "No clash, and no dead air",
  cut_off: "Spoke before the user had finished",
  collision: "So slow that both spoke at once",
  dead_air: "A long silence before or in the answer",
  unanswered: "The user waited, and heard nothing",
};

const OVERLAP_MEANINGS: Record<OverlapKind, string> = {
  barge_in: "The user spoke, and the agent stopped",
  false_barge_in: "The agent stopped for no words, or resumed",
  missed: "The agent talked through the user",
  backchannel: "A short sound, and the agent went on",
};

const WRAPPING = { whiteSpace: "normal" } as const;

export function TurnTakingPanel({ turnTaking: { outcomes, judged } }: Pick<Summary, "turnTaking">): ReactNode {
  const view = useView();
  return (
    <Panel title="Turn-taking" hint="Inferred from timing. Accuracy is the share of judged turns that were clean.">
      {judged === 0 ? (
        <Empty>No turn here could be judged.</Empty>
      ) : (
        <table>
          <tbody>
            {OUTCOMES.map((outcome) => (
              <tr key={outcome}>
                <th scope="row">
                  <Link href={view.turnsLink({ outcome })}>{OUTCOME_LABELS[outcome]}</Link>
                </th>
                <td className="muted" style={WRAPPING}>
                  {OUTCOME_MEANINGS[outcome]}
                </td>
                <td className="number">{formatCount(outcomes[outcome])}</td>
                <td className="number muted">{formatShare(ratio(outcomes[outcome], judged))}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </Panel>
  );
}

export const OverlapsPanel = ({ overlaps: { kinds } }: Pick<Summary, "overlaps">): ReactNode => (
  <Panel title="Overlaps" hint="Sounds that the user made over an answer.">
    <table>
      <tbody>
        {OVERLAP_KINDS.map((kind) => (
          <tr key={kind}>
            <th scope="row">{OVERLAP_LABELS[kind]}</th>
            <td className="muted" style={WRAPPING}>
              {OVERLAP_MEANINGS[kind]}
            </td>
            <td className="number">
              {kinds[kind] === null ? <i className="muted">{NOT_REPORTED}</i> : formatCount(kinds[kind])}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  </Panel>
);
