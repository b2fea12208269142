"use client";
import { useEffect, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import {
  countOf,
  dimensionLabel,
  formatCount,
  formatMs,
  OUTCOME_LABELS,
  OUTCOME_MEANINGS,
} from "../../lib/base/wording";
import { storyOf } from "../../lib/detail/story";
import { ADD_ON, isFromFramework } from "../../lib/turns/instrumentation";
import { parseTurnId, type Turn } from "../../lib/turns/turn";
import { ALL_TIME, useView, without } from "../hooks/use-view";
import { EnginesAtTurn } from "../queueing/engines-at-turn";
import { CopyLink } from "../shell/copy-link";
import { InstrumentationNote } from "../ui/instrumentation-note";
import { Link } from "../ui/link";
import { Notice } from "../ui/notice";
import { Empty, Loaded, Panel } from "../ui/panel";
import { Tile, Tiles } from "../ui/tile";
import { formatMomentWithYear } from "../ui/time";
import { Answer, sentencesOf } from "../ui/verdict";
import styles from "./detail.module.css";
import { NotHere } from "./not-here";
import { linkInCall, Playback, usePlayer } from "./playback";
import { NEXT_KEYS, PREVIOUS_KEYS, Shortcuts } from "./shortcuts";
import { errorOf, signed } from "./span-facts";
import { hasText, Said } from "./transcript";
import { TurnStages } from "./turn-stages";
import { budgetIn, useTurn, useUsual } from "./use-detail";
import { WaterfallPanel } from "./waterfall-panel";

export function TurnDetail(): ReactNode {
  const id = useView().get("id") ?? "";
  return parseTurnId(id) ? <AwaitedTurn id={id} /> : <NotHere what="turn" isAwaited={false} />;
}

function AwaitedTurn({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useTurn(id)}>
      {(detail) => (detail ? <Detail {...detail} /> : <NotHere what="turn" isAwaited />)}
    </Loaded>
  );
}

function Detail(detail: ReplyOf<"turn">): ReactNode {
  const { turn, spans, transcript, recording, previousId, nextId } = detail;
  const view = useView();
  const player = usePlayer();
  const usual = useUsual(turn);
  useEffect(() => () => player.stop(), [player, turn.id]);
  const step = (id: string | null): void => void (id && view.choose({ id, _span: null }));
  const play = (): void => player.resumeTurn(detail);
  const shortcuts = [
    { keys: PREVIOUS_KEYS, label: "previous", run: () => step(previousId) },
    { keys: NEXT_KEYS, label: "next", run: () => step(nextId) },
    ...(recording ? [{ keys: ["p"], label: "play", run: () => (player.isOn ? player.pause() : play()) }] : []),
  ];
  const stepLink = (id: string | null, label: string): ReactNode =>
    id ? (
      <Link className="button" href={linkInCall(view, "/turn/", id)}>
        {label}
      </Link>
    ) : (
      <button disabled>{label}</button>
    );
  const failures = spans.filter(({ failed }) => failed);
  return (
    <>
      <div className="row spread">
        <div className={styles.heading}>
          <h1>
            Turn {turn.index} of{" "}
            <Link href={linkInCall(view, "/conversation/", turn.conversationId, turn.id)}>{turn.conversationId}</Link>
          </h1>
          <p className="muted">{formatMomentWithYear(turn.at, view.timeZone)}</p>
        </div>
        <div className={styles.actions}>
          <div className="row tight">
            {stepLink(previousId, "← Previous turn")}
            {stepLink(nextId, "Next turn →")}
            <CopyLink pins={{ from: null, to: null }} />
          </div>
          <Shortcuts shortcuts={shortcuts} />
        </div>
      </div>
      <Answer
        sentences={sentencesOf(
          storyOf({ ...detail, budget: budgetIn(view, detail) }, usual.isPlaceholderData ? undefined : usual.data),
        )}
      />
      {turn.unmeasured !== null && (
        <Notice key={`unmeasured ${turn.id}`} title="Why it is unmeasured">
          <li>{turn.unmeasured}</li>
        </Notice>
      )}
      <TurnTiles {...detail} />
      <InstrumentationNote
        turns={1}
        fromFramework={Number(isFromFramework(turn))}
        fromAddOn={Number(turn.dimensions.instrumentation === ADD_ON)}
      />
      {failures.length > 0 && (
        <Notice key={`errors ${turn.id}`} title="Errors">
          {failures.map((span) => (
            <li key={span.spanId}>
              <code>{span.name}</code> failed at {signed(span.to)} ms: {errorOf(span) ?? "no error type was given"}
            </li>
          ))}
        </Notice>
      )}
      {turn.warnings.length > 0 && (
        <Notice key={`warnings ${turn.id}`} title="This turn could not be read in full">
          {turn.warnings.map((warning) => (
            <li key={warning}>{warning}</li>
          ))}
        </Notice>
      )}
      <WaterfallPanel detail={detail} player={player}>
        {detail.waterfall.isApproximate && (
          <p className="small">
            The lengths are the platform&apos;s own. Their order, and the turn&apos;s place in the call, are
            approximate.
          </p>
        )}
        {recording && (
          <Playback
            player={player}
            label="Play this turn"
            onPlay={play}
            isSimulated={turn.dimensions.simulated === "true"}
            isAligned={recording.anchors !== null}
          />
        )}
      </WaterfallPanel>
      <EnginesAtTurn turn={turn} />
      <div className={styles.split}>
        <div className="stack">
          <Panel title="Where the wait went" about="Each instant goes to one stage, so the shares add up.">
            {turn.latencyMs === null ? <Empty>This turn has no latency.</Empty> : <TurnStages {...detail} />}
          </Panel>
        </div>
        <div className="stack">
          <Panel title="Transcript">
            {hasText(transcript) ? (
              <Said transcript={transcript} />
            ) : (
              <p className="muted">
                {transcript.wasRemoved
                  ? "What was said was not stored. Turn on content.store to keep it from now on."
                  : "Nothing that was said is stored for this turn."}
              </p>
            )}
          </Panel>
          <Dimensions turn={turn} />
        </div>
      </div>
    </>
  );
}

function TurnTiles(detail: ReplyOf<"turn">): ReactNode {
  const [{ turn }, budget] = [detail, budgetIn(useView(), detail)];
  const ms = (value: number | null): string | null => (value === null ? null : formatMs(value));
  return (
    <Tiles>
      {turn.waitedMs === null && !turn.noAudio ? (
        <Tile
          label="Latency"
          value={ms(turn.latencyMs)}
          isBad={budget !== null && (turn.latencyMs ?? 0) > budget.totalMs}
          about="From the end of the user's speech to the agent's first audio."
        >
          {turn.latencyBasis === "client" && "as the caller heard it"}
          {turn.latencyBasis === "recording" && "as the recording heard it"}
          {turn.latencyBasis === "server" && "at the agent; callers wait longer"}
        </Tile>
      ) : (
        <Tile
          label="Waited"
          value={ms(turn.waitedMs)}
          about="Until the user spoke again, or the turn or call was over."
        >
          with no audio
        </Tile>
      )}
      <Tile
        label="Outcome"
        value={turn.outcome ? OUTCOME_LABELS[turn.outcome] : "Unknown"}
        isBad={turn.outcome !== null && turn.outcome !== "clean"}
        about="How the turn-taking went. It is inferred from timing."
      >
        {turn.outcome && OUTCOME_MEANINGS[turn.outcome]}
      </Tile>
      <Tile
        label="Time to the real answer"
        value={ms(turn.answerMs)}
        about="To the first audio made after the turn's last tool ended. With no filler, it is the latency."
      >
        past any filler
      </Tile>
      {turn.dropouts !== null && (
        <Tile
          label="Dropouts"
          value={formatCount(turn.dropouts)}
          isBad={turn.dropouts + (turn.clicks ?? 0) > 0}
          about="Holes of 15 to 300 ms in the middle of the answer's words, as when audio arrives too late to be played."
        >
          and {countOf(turn.clicks ?? 0, "click")} in the answer
        </Tile>
      )}
      {turn.queueMs !== null && (
        <Tile
          label="Queued"
          value={ms(turn.queueMs)}
          about="What the requests that held up the first audio waited in an engine's queue."
        >
          in the engines, as part of their time
        </Tile>
      )}
    </Tiles>
  );
}

function Dimensions({ turn }: { turn: Turn }): ReactNode {
  const view = useView();
  // The view's range and filters may leave out this very turn.
  const { from, to } = view.fixedRange;
  const isInRange = Date.parse(turn.at) >= Date.parse(from ?? turn.at) && Date.parse(turn.at) < Date.parse(to);
  const around = { ...without(view.conditions), ...(!isInRange && ALL_TIME) };
  return (
    <Panel title="Details" about="Each value leads to the turns that share it.">
      <div className={styles.chips}>
        {Object.entries({ ...turn.dimensions, source: turn.source }).map(([name, value]) => (
          <Link key={name} href={view.link("/turns/", { ...around, [name]: value })}>
            <span className="muted">{dimensionLabel(name)}</span> {value}
          </Link>
        ))}
      </div>
      <p className="small" style={{ overflowWrap: "anywhere" }}>
        Trace <code>{turn.traceId}</code>
      </p>
    </Panel>
  );
}
