import Link from "next/link";
import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatShare } from "../../lib/base/wording";
import type { UnheardCause, Waste } from "../../lib/cost/unheard";
import { formatDuration, formatMoney, formatQuantity } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Notes, NotReported, NumberHeadings, Panel, Scrolling, Tile } from "../ui/panel";
import { formatMoment } from "../ui/time";
import { FittedTiles, TurnsLink, Unpriced } from "./money";

const CAUSE_LABELS: Record<UnheardCause, string> = {
  barge_in: "The caller barged in",
  never_played: "The answer never began",
  other: "Cut otherwise, as by a hang-up",
};

export function UnheardPanel(): ReactNode {
  const view = useView();
  const unheard = useApi("unheard", view.filter, { refresh: "calm" });
  return (
    <Panel
      title="Speech that nobody heard"
      hint="Made and paid for, but cut off or never played. Audio is measured; figures marked ≈ are estimates."
      aside={<Link href={view.link("/cost/")}>All costs</Link>}
    >
      <Loaded query={unheard}>
        {(data) =>
          data.reportingAnswers > 0 ? (
            <Figures {...data} />
          ) : data.answers === 0 ? (
            <Empty>The agent gave no answers here.</Empty>
          ) : (
            <Empty>
              <NotReported />
              <p>None of these answers says how much of it was played. The kit does; Pipecat and LiveKit cannot.</p>
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

const roughly = (amount: number | null, format = formatQuantity): string | null =>
  amount === null ? null : `${amount > 0 ? "≈\u00a0" : ""}${format(amount)}`;

/** A 0 that leaves out unpriced usage would read as free. */
const moneyOf = ({ cost, isLowerBound }: Waste, currency: string): string | null =>
  cost === 0 && isLowerBound ? null : roughly(cost, (amount) => formatMoney(amount, currency));

function Figures(data: ReplyOf<"unheard">): ReactNode {
  const view = useView();
  const { waste, causes, longest, generatedMs, answers, reportingAnswers, currency } = data;
  const money = moneyOf(waste, currency);
  const counted = (amount: number | null): string =>
    amount ? `Estimated; ${formatQuantity(amount)} were counted` : "Estimated";
  const notes = [
    reportingAnswers < answers &&
      `This rests on ${formatCount(reportingAnswers)} of ${countOf(answers, "answer")}. The others do not report how much was played.`,
    data.isScaled && "Amounts are scaled up by each service's sampleRate. Counts of answers are as received.",
  ];
  return (
    <>
      <FittedTiles values={[money]}>
        <Tile
          label="Audio"
          value={waste.audioMs === null ? null : formatDuration(waste.audioMs)}
          about="The audio that reached the agent, less what it played."
        >
          {waste.audioMs !== null && generatedMs
            ? `${formatShare(waste.audioMs / generatedMs)} of all that was made`
            : null}
        </Tile>
        <Tile
          label="Tokens"
          value={roughly(waste.tokens)}
          about="The LLM's output. It is counted for an answer that never began, and otherwise estimated from the share of the audio that was not played."
        >
          {waste.tokens ? counted(data.countedTokens) : null}
        </Tile>
        <Tile
          label="Characters"
          value={roughly(waste.characters)}
          about="Text sent to TTS. A request of which nothing was played is counted, and the rest is estimated from the audio."
        >
          {waste.characters ? counted(data.countedCharacters) : null}
        </Tile>
        <Tile
          label="Cost"
          value={money ?? "unpriced"}
          about="The unheard share of what TTS and the LLM's output cost. The prompt counts too if nothing at all was heard."
        >
          {money === null
            ? "The Cost page says why"
            : waste.isLowerBound
              ? "Estimated, without unpriced usage"
              : "Estimated"}
        </Tile>
      </FittedTiles>
      {causes.length > 0 && (
        <Scrolling label="Unheard speech by cause">
          <table>
            <thead>
              <tr>
                <th>Cause</th>
                <NumberHeadings titles={["Answers", "Audio", "Tokens", "Characters", "Cost"]} />
              </tr>
            </thead>
            <tbody>
              {causes.map(({ cause, ...part }) => (
                <tr key={cause}>
                  <th scope="row">
                    {cause === "barge_in" ? (
                      <TurnsLink href={view.turnsLink({ overlap: ["barge_in", "false_barge_in"] })}>
                        {CAUSE_LABELS[cause]}
                      </TurnsLink>
                    ) : (
                      CAUSE_LABELS[cause]
                    )}
                  </th>
                  <td className="number">{formatCount(part.answers)}</td>
                  <td className="number">{part.audioMs === null ? <NotReported /> : formatDuration(part.audioMs)}</td>
                  <td className="number">{roughly(part.tokens) ?? <NotReported />}</td>
                  <td className="number">{roughly(part.characters) ?? <NotReported />}</td>
                  <td className="number">{moneyOf(part, currency) ?? <Unpriced />}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </Scrolling>
      )}
      {longest.length > 0 && (
        <div role="group" aria-label="Turns with the most unheard audio" className="row">
          <span className="muted">Most unheard</span>
          {longest.map(({ id, at, unheardMs }) => (
            <Link key={id} href={view.link("/turn/", { id })} prefetch={false}>
              {formatDuration(unheardMs)} <small className="muted">{formatMoment(at, view.timeZone)}</small>
            </Link>
          ))}
        </div>
      )}
      <Notes notes={notes} />
    </>
  );
}
