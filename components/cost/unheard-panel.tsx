import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount, formatShare } from "../../lib/base/wording";
import type { UnheardCause, Waste } from "../../lib/cost/unheard";
import { formatDuration, formatMoney, formatQuantity } from "../../lib/cost/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Loaded, Notes, NotReported, Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { Tile, Tiles } from "../ui/tile";
import { formatMoment } from "../ui/time";
import { Unpriced } from "./money";

const CAUSE_LABELS: Record<UnheardCause, string> = {
  barge_in: "The caller barged in",
  never_played: "The answer never began",
  other: "Other, such as a hang-up",
};

export function UnheardPanel(): ReactNode {
  const view = useView();
  const unheard = useApi("unheard", view.filter, { refresh: "calm" });
  // Pipecat and LiveKit cannot say how much of an answer was played.
  if (unheard.data?.reportingAnswers === 0 && !unheard.error) return null;
  return (
    <Panel
      title="Speech that nobody heard"
      about="Made and paid for, but cut off or never played. Audio is measured; figures marked ≈ are estimates."
      aside={<Link href={view.link("/cost/")}>All costs</Link>}
    >
      <Loaded query={unheard}>{(data) => <Figures {...data} />}</Loaded>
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
      <Tiles isBare>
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
      </Tiles>
      {causes.length > 0 && (
        <Table
          label="Unheard speech by cause"
          rows={causes}
          columns={[
            { title: "Cause", cell: ({ cause }) => CAUSE_LABELS[cause] },
            { title: "Answers", kind: "number", cell: (part) => formatCount(part.answers) },
            {
              title: "Audio",
              kind: "number",
              cell: ({ audioMs }) => (audioMs === null ? <NotReported /> : formatDuration(audioMs)),
            },
            { title: "Tokens", kind: "number", cell: ({ tokens }) => roughly(tokens) ?? <NotReported /> },
            { title: "Characters", kind: "number", cell: ({ characters }) => roughly(characters) ?? <NotReported /> },
            { title: "Cost", kind: "number", cell: (part) => moneyOf(part, currency) ?? <Unpriced /> },
          ]}
        />
      )}
      {longest.length > 0 && (
        <div role="group" aria-label="Turns with the most unheard audio" className="row">
          <span className="muted">Most unheard</span>
          {longest.map(({ id, at, unheardMs }) => (
            <Link key={id} href={view.link("/turn/", { id })}>
              {formatDuration(unheardMs)} <small className="muted">{formatMoment(at, view.timeZone)}</small>
            </Link>
          ))}
        </div>
      )}
      <Notes notes={notes} />
    </>
  );
}
