"use client";
import { useState, useSyncExternalStore, type ReactNode } from "react";
import type { TurnInCall } from "../../lib/api/detail-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf } from "../../lib/base/wording";
import { storyOf } from "../../lib/detail/story";
import { Legend } from "../charts/chart";
import { apiUrl } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { CopyLink } from "../shell/copy-link";
import { Select } from "../ui/choosers";
import { Link } from "../ui/link";
import { Notice } from "../ui/notice";
import { Loaded, Panel } from "../ui/panel";
import { stageEntries } from "../ui/stage";
import { formatMomentWithYear } from "../ui/time";
import { CallLanes, LanesLegend } from "./call-lanes";
import { CallSummary } from "./call-summary";
import { CallTurns } from "./call-turns";
import styles from "./detail.module.css";
import { NotHere } from "./not-here";
import { linkInCall, Playback, usePlayer } from "./playback";
import { NEXT_KEYS, PREVIOUS_KEYS, Shortcuts } from "./shortcuts";
import { budgetIn, useConversation, useTurn } from "./use-detail";

const ROW_SECONDS = [5, 10, 20, 30, 60, 120];

function onResize(listener: () => void): () => void {
  addEventListener("resize", listener);
  return () => removeEventListener("resize", listener);
}

/** As much as leaves the labels room. */
const fittingRowSeconds = (): number => (innerWidth < 640 ? 10 : innerWidth < 1100 ? 20 : 30);

/** From the address itself, since a key can come before the last choice has been drawn. */
const chosenId = (): string | null => new URLSearchParams(location.search).get("_turn");

export function Conversation(): ReactNode {
  const id = useView().get("id");
  return id ? <AwaitedConversation key={id} id={id} /> : <NotHere what="conversation" isAwaited={false} />;
}

function AwaitedConversation({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useConversation(id)}>
      {(call) => (call ? <Call {...call} /> : <NotHere what="conversation" isAwaited />)}
    </Loaded>
  );
}

function Call(call: ReplyOf<"conversation">): ReactNode {
  const { conversationId, startedAt, traces, tracesLeftOut, waveforms } = call;
  const [fileUrl, setFileUrl] = useState<string | null>(null);
  const own = fileUrl !== null && waveforms && { url: fileUrl, startedAt, anchors: waveforms.anchors };
  const turns = own ? call.turns.map((entry) => ({ ...entry, recording: own })) : call.turns;
  const view = useView();
  const player = usePlayer();
  const fitting = useSyncExternalStore(onResize, fittingRowSeconds);
  const rowSeconds = ROW_SECONDS.find((seconds) => String(seconds) === view.get("_row")) ?? fitting;
  const selected = turns.find(({ turn }) => turn.id === view.get("_turn"));
  const recorded = selected?.recording ? selected : turns.find(({ recording }) => recording !== null);
  const dimensions = turns[0]?.turn.dimensions ?? {};

  const select = (entry: TurnInCall | undefined, plays: boolean): void => {
    if (!entry) return;
    if (entry.turn.id !== chosenId()) view.choose({ _turn: entry.turn.id });
    if (plays && entry.recording) player.playTurn(entry);
    else player.stop();
  };
  const step = (by: number): void =>
    select(turns[turns.findIndex(({ turn }) => turn.id === chosenId()) + by], player.isOn);
  const playOn = (): void => {
    if (!recorded?.recording) return;
    const { turn, waterfall, recording } = recorded;
    player.play(recording, player.momentMs ?? Date.parse(turn.at) + waterfall.start);
  };
  const shortcuts = [
    { keys: PREVIOUS_KEYS, label: "previous turn", run: () => step(-1) },
    { keys: NEXT_KEYS, label: "next", run: () => step(1) },
    ...(recorded ? [{ keys: ["p"], label: "play", run: () => (player.isOn ? player.pause() : playOn()) }] : []),
  ];
  const shared = {
    entries: turns,
    startMs: Date.parse(startedAt),
    selectedId: selected?.turn.id,
    onChoose: (entry: TurnInCall) => select(entry, true),
  };
  return (
    <>
      <div className="row spread">
        <div className={styles.heading}>
          <h1>Conversation {conversationId}</h1>
          <p className="muted">
            {[
              formatMomentWithYear(startedAt, view.timeZone),
              [dimensions.service, dimensions.version].join(" ").trim(),
              dimensions.region,
              traces > 1 && countOf(traces, "trace"),
            ]
              .filter(Boolean)
              .join(" · ")}
          </p>
        </div>
        <div className={styles.actions}>
          <div className="row tight">
            <a className="button" href={apiUrl("conversationExport", { conversationId })} download>
              Export as OTLP JSON
            </a>
            <CopyLink pins={{ from: null, to: null }} />
          </div>
          <Shortcuts shortcuts={shortcuts} />
        </div>
      </div>
      {tracesLeftOut > 0 && (
        <Notice title="Only the latest part of this conversation is shown">
          <li>{countOf(tracesLeftOut, "earlier trace")} with this id did not fit. Give each call an id of its own.</li>
        </Notice>
      )}
      <CallSummary {...call} />
      <Panel
        title="Who spoke when"
        about={[
          "Each gap is labelled with its latency, in red if over budget.",
          recorded ? "Click a turn to hear it." : "To hear a turn by clicking it, set the service's recordingUrl.",
          turns.some(({ turn }) => turn.latencyBasis === "client") &&
            "The lanes are on the agent's clock. A latency that the client measured also includes the network and playout.",
        ]
          .filter(Boolean)
          .join(" ")}
        aside={
          <div className="row">
            <LanesLegend
              hasUnsure={turns.some(
                ({ waterfall }) =>
                  waterfall.isApproximate || (waterfall.firstAudio !== null && waterfall.lastAudio === null),
              )}
            />
            <Select
              label="Length of a row"
              value={String(rowSeconds)}
              options={ROW_SECONDS.map((seconds) => [String(seconds), `${seconds} s a row`])}
              onChange={(_row) => view.choose({ _row })}
            />
          </div>
        }
      >
        {recorded && (
          <Playback
            player={player}
            label="Play the call"
            onPlay={playOn}
            isSimulated={dimensions.simulated === "true"}
            isAligned={waveforms !== null}
          />
        )}
        {!recorded && waveforms && (
          <label className="row tight small">
            To hear it, open the recording. It stays on this computer.
            <input
              type="file"
              accept="audio/*"
              onChange={({ target: { files } }) => files?.[0] && setFileUrl(URL.createObjectURL(files[0]))}
            />
          </label>
        )}
        {turns.some(({ waterfall }) => waterfall.isApproximate) && (
          <p className="small">
            Places in time are approximate. Each latency is the platform&apos;s own, but its report does not say just
            when it was.
          </p>
        )}
        <CallLanes {...shared} rowMs={rowSeconds * 1000} player={player} waveforms={waveforms} />
        {selected && <SelectedTurn entry={selected} />}
      </Panel>
      <Panel
        title="Turns"
        about="A turn's wait leads to its waterfall."
        aside={<Legend entries={stageEntries(turns.map(({ turn }) => turn.stagesMs))} />}
      >
        <CallTurns {...shared} />
      </Panel>
    </>
  );
}

function SelectedTurn({ entry: { turn } }: { entry: TurnInCall }): ReactNode {
  const view = useView();
  const { data, error } = useTurn(turn.id);
  return (
    <p role="status" className={styles.selected}>
      <strong>Turn {turn.index}.</strong>{" "}
      {data?.turn.id === turn.id ? storyOf({ ...data, budget: budgetIn(view, data) }) : (error?.message ?? "Loading…")}{" "}
      <Link href={linkInCall(view, "/turn/", turn.id)}>Open this turn →</Link>
    </p>
  );
}
