import Link from "next/link";
import type { ReactNode } from "react";
import { countOf, formatCount, formatMs, formatShare } from "../../lib/base/wording";
import type { Endpointing } from "../../lib/turn-taking/endpointing";
import type { Band } from "../../lib/turn-taking/outcomes";
import { bandLabel } from "../../lib/turn-taking/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Notes, Panel, Scrolling } from "../ui/panel";
import { stageColour } from "../ui/stage";
import { FEW, Heading, MeterCell, Opener, Small } from "./parts";
import styles from "./quality.module.css";
import { TurnsBehind } from "./turns-behind";

const COLOUR = stageColour("endpointing");
const NOTES = [
  "The wait runs from the end of speech to the commit. Where a framework holds the commit for the transcript, as Pipecat does, it is longer than your setting. A commit from before the end of speech has no wait, and is left out.",
  "A shorter wait cannot be judged from these turns: pauses that the present one sits out are never seen. Try it on some calls, and pick those with a filter.",
];

const seenList = ({ fromMs }: Band): string => `wait-${fromMs ?? 0}`;
const savedList = (waitMs: number): string => `saved-${waitMs}`;

export function EndpointingPanel(): ReactNode {
  const query = useApi("endpointing", useView().filter, { refresh: "calm" });
  return (
    <Panel
      title="Early commits against endpointing wait"
      hint="A commit is early if the agent decided that the user had finished, and they went straight on."
    >
      <Loaded query={query}>
        {(figures) =>
          figures.waitMs.count === 0 ? (
            <Empty>Not reported: no turn here has both the end of speech and the moment of the commit.</Empty>
          ) : (
            <Figures {...figures} />
          )
        }
      </Loaded>
    </Panel>
  );
}

function Figures(figures: Endpointing): ReactNode {
  const view = useView();
  const { waitMs, early, seen, longer } = figures;
  const openBand = seen.find((band) => seenList(band) === view.get("_open"));
  const openWait = longer.find((wait) => savedList(wait.waitMs) === view.get("_open"));
  return (
    <>
      <p>
        The agent typically commits after <strong>{formatMs(waitMs.p50)}</strong>, and{" "}
        <Link href={view.turnsLink({ committedEarly: true })} prefetch={false}>
          {formatShare(early / waitMs.count)} of {countOf(waitMs.count, "commit")}
        </Link>{" "}
        came early.
      </p>
      <div className={styles.halves}>
        <Seen {...figures} />
        <Longer {...figures} />
      </div>
      {openBand && (
        <TurnsBehind
          key={seenList(openBand)}
          title={`Early commits: ${bandLabel(openBand)}`}
          timing={{ committedEarly: true, minCommitMs: openBand.fromMs, maxCommitMs: openBand.toMs }}
        />
      )}
      {openWait && (
        <TurnsBehind
          key={openWait.waitMs}
          title={`Early commits that ${formatMs(openWait.waitMs)} would have saved`}
          timing={{
            committedEarly: true,

            maxCommitMs: openWait.waitMs,
            maxNextSpeechMs: openWait.waitMs,
          }}
        />
      )}
      <Notes notes={NOTES} />
    </>
  );
}

function Seen({ seen }: Endpointing): ReactNode {
  const full = Math.max(...seen.filter(({ turns }) => turns >= FEW).map(({ early, turns }) => early / turns), 0);
  return (
    <div className="stack">
      <h3 className={styles.subheading}>What was seen</h3>
      <Scrolling label="Early commits at each wait">
        <table>
          <thead>
            <tr>
              <th scope="col">Wait</th>
              <th scope="col" className="number">
                Commits
              </th>
              <th scope="col" className="number">
                Early
              </th>
              <Heading name="Share">Early commits, of those that came after this wait.</Heading>
              <td />
            </tr>
          </thead>
          <tbody>
            {seen.map((band) => (
              <tr key={seenList(band)}>
                <th scope="row">{bandLabel(band)}</th>
                <td className="number">{formatCount(band.turns)}</td>
                <td className="number">
                  {band.early === 0 ? 0 : <Opener list={seenList(band)}>{formatCount(band.early)}</Opener>}
                </td>
                <td className="number">{formatShare(band.early / band.turns)}</td>
                {band.turns < FEW ? (
                  <td>
                    <Small>few commits</Small>
                  </td>
                ) : (
                  <MeterCell bars={[[band.early / band.turns, COLOUR]]} full={full} />
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
    </div>
  );
}

function Longer({ longer, early, waitMs: { count } }: Endpointing): ReactNode {
  const full = early / count;
  return (
    <div className="stack">
      <h3 className={styles.subheading}>What a longer wait would have done</h3>
      {early === 0 || longer.length === 0 ? (
        <p className="muted">
          {early === 0
            ? "No commit came early, so it would only have added latency."
            : "The typical wait is already as long as any pause that makes a commit early."}
        </p>
      ) : (
        <Scrolling label="Longer waits">
          <table>
            <thead>
              <tr>
                <th scope="col">At least</th>
                <Heading name="Costs">
                  The mean further wait per turn. Latency grows by less where the transcript or a speculative answer was
                  still being waited for anyway.
                </Heading>
                <Heading name="Saves">
                  Early commits whose user had gone on within this wait. It is the most to hope for, as a detector needs
                  a moment to notice speech.
                </Heading>
                <Heading name="Still early">
                  The share of the remaining commits. A saved turn would have become one with the next.
                </Heading>
                <td />
              </tr>
            </thead>
            <tbody>
              <tr>
                <th scope="row">As now</th>
                <td />
                <td />
                <td className="number">{formatShare(full)}</td>
                <MeterCell bars={[[full, "var(--p50)"]]} full={full} />
              </tr>
              {longer.map(({ waitMs, saved, earlyShare, addedMs }) => (
                <tr key={waitMs}>
                  <th scope="row">{formatMs(waitMs)}</th>
                  <td className="number">{addedMs !== null && `+${formatMs(addedMs)}`}</td>
                  <td className="number">
                    {saved === 0 ? 0 : <Opener list={savedList(waitMs)}>{formatCount(saved)}</Opener>}
                  </td>
                  <td className="number">{earlyShare === null ? "none left" : formatShare(earlyShare)}</td>
                  <MeterCell bars={[[earlyShare, COLOUR]]} full={full} />
                </tr>
              ))}
            </tbody>
          </table>
        </Scrolling>
      )}
    </div>
  );
}
