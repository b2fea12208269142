import type { ReactNode } from "react";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import type { Endpointing } from "../../lib/turn-taking/endpointing";
import { bandLabel } from "../../lib/turn-taking/wording";
import { FEW } from "../charts/chart";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Meter } from "../ui/meter";
import { Loaded, Panel } from "../ui/panel";
import { stageColour } from "../ui/stage";
import { Table } from "../ui/table";
import styles from "./quality.module.css";
import { ShorterWaits } from "./shorter-waits";

const COLOUR = stageColour("endpointing");
const ABOUT =
  "Endpointing is the wait from the end of speech to the agent's decision that the user has finished. It was too early if they went straight on. Where a framework also waits for the transcript, as Pipecat does, the wait is longer than your setting.";
/** A turn that was ended before the speech was has no wait, and is in none of these figures. */
const EARLY = { committedEarly: true, minCommitMs: 0 };

/** It shows nothing where no turn reports pauses, nor has both the end of speech and the decision. */
export function EndpointingPanel(): ReactNode {
  const view = useView();
  return (
    <Loaded query={useApi("endpointing", view.filter, { refresh: "calm" })}>
      {(figures) => {
        const { waitMs, early, pauses } = figures;
        if (waitMs.count === 0 && pauses.reported.turns === 0) return null;
        return (
          <Panel title="Endpointing" about={ABOUT}>
            {waitMs.count > 0 && (
              <p>
                The agent typically ends the user&apos;s turn after <strong>{formatMs(waitMs.p50)}</strong> of silence.
                That was too early in <Figure to={view.turns(EARLY, early)}>{formatCount(early)}</Figure> of{" "}
                {countOf(waitMs.count, "turn")} ({formatShare(early / waitMs.count)}).
              </p>
            )}
            <div className={styles.halves}>
              <div className="stack">
                {waitMs.count > 0 && <Seen {...figures} />}
                <ShorterWaits {...pauses} />
              </div>
              {waitMs.count > 0 && <Longer {...figures} />}
            </div>
          </Panel>
        );
      }}
    </Loaded>
  );
}

function Seen({ seen }: Endpointing): ReactNode {
  const view = useView();
  const full = Math.max(...seen.filter(({ turns }) => turns >= FEW).map(({ early, turns }) => early / turns), 0);
  return (
    <div className="stack tight">
      <h3>What was seen</h3>
      <Table
        label="Early decisions at each wait"
        rows={seen}
        columns={[
          { title: "Wait", cell: bandLabel },
          { title: "Turns", kind: "number", cell: ({ turns }) => formatCount(turns) },
          {
            title: "Too early",
            kind: "number",
            cell: ({ early, fromMs, toMs }) => (
              <Figure to={view.turns({ ...EARLY, minCommitMs: fromMs ?? 0, maxCommitMs: toMs ?? undefined }, early)}>
                {formatCount(early)}
              </Figure>
            ),
          },
          { title: "Share", kind: "number", cell: ({ early, turns }) => formatShare(early / turns) },
          {
            title: "Size of the share",
            kind: "picture",
            cell: ({ early, turns }) =>
              turns < FEW ? (
                <span className="small">few turns</span>
              ) : (
                <Meter bars={[[early / turns, COLOUR]]} full={full} />
              ),
          },
        ]}
      />
    </div>
  );
}

function Longer({ longer, early, waitMs: { count } }: Endpointing): ReactNode {
  const view = useView();
  return (
    <div className="stack tight">
      <h3>What a longer wait would have done</h3>
      {early === 0 || longer.length === 0 ? (
        <p className="muted">
          {early === 0
            ? "No turn was ended early, so it would only have added latency."
            : "The typical wait is already as long as any pause that counts as going straight on."}
        </p>
      ) : (
        <Table
          label="Longer waits"
          rows={longer}
          columns={[
            { title: "At least", cell: ({ waitMs }) => formatMs(waitMs) },
            {
              title: "Costs",
              kind: "number",
              about:
                "The mean further wait per turn. Latency grows by less where the transcript or a speculative answer was still being waited for anyway.",
              cell: ({ addedMs }) => addedMs !== null && `+${formatMs(addedMs)}`,
            },
            {
              title: "Saves",
              kind: "number",
              about:
                "Turns ended early whose user had gone on within this wait. It is the most to hope for, as a detector needs a moment to notice speech.",
              cell: ({ waitMs, saved }) => (
                <Figure to={view.turns({ ...EARLY, maxCommitMs: waitMs, maxNextSpeechMs: waitMs }, saved)}>
                  {formatCount(saved)}
                </Figure>
              ),
            },
            {
              title: "Still early",
              kind: "number",
              about: "The share of the remaining turns. A saved turn would have become one with the next.",
              cell: ({ earlyShare }) => (earlyShare === null ? "none left" : formatShare(earlyShare)),
            },
            {
              title: "Size of the share",
              kind: "picture",
              cell: ({ earlyShare }) => <Meter bars={[[earlyShare, COLOUR]]} full={early / count} />,
            },
          ]}
        />
      )}
    </div>
  );
}
