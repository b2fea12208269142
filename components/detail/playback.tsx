import { useCallback, useEffect, useState, useSyncExternalStore, type ReactNode } from "react";
import { useView, type View } from "../hooks/use-view";
import { Explain } from "../ui/panel";
import styles from "./detail.module.css";
import { Player } from "./player";

const NUDGE_MS = 100;

function offsetIn(view: View): number {
  const offsetMs = Number(view.get("_offset"));
  return Number.isFinite(offsetMs) ? Math.round(offsetMs) : 0;
}

/** A link within the same call, which keeps the recording's offset. */
export const linkInCall = (view: View, path: string, id: string, selectedId?: string): string =>
  view.link(path, { id, _turn: selectedId, _offset: view.get("_offset") });

export function usePlayer(): Player {
  const [player] = useState(() => new Player());
  const offsetMs = offsetIn(useView());
  useEffect(() => player.setOffset(offsetMs), [player, offsetMs]);
  return player;
}

/** Where the recording is, on a track from one moment to another. Only this is drawn anew as it plays. */
export function Cursor({ player, fromMs, toMs }: { player: Player; fromMs: number; toMs: number }): ReactNode {
  const share = useSyncExternalStore(player.subscribe, () => {
    const { momentMs } = player;
    return momentMs !== null && momentMs >= fromMs && momentMs < toMs ? (momentMs - fromMs) / (toMs - fromMs) : null;
  });
  return share !== null && <span data-cursor className={styles.cursor} style={{ left: `${100 * share}%` }} />;
}

/** A turn can be played from far down the page. */
const bringIntoSight = (alert: HTMLElement | null): void => void alert?.scrollIntoView({ block: "nearest" });

interface PlaybackProps {
  player: Player;
  label: string;
  onPlay: () => void;
  isSimulated: boolean;
  /** The recording was measured, so it needs no offset. */
  isAligned: boolean;
}

export function Playback({ player, label, onPlay, isSimulated, isAligned }: PlaybackProps): ReactNode {
  const status = useSyncExternalStore(player.subscribe, () => player.status);
  const isOn = status === "playing" || status === "loading";
  const attach = useCallback((audio: HTMLAudioElement) => player.attach(audio), [player]);
  const problems: Partial<Record<typeof status, string>> = {
    too_short: `The recording ends before this turn begins. Check ${isAligned ? "that it is the one that was imported" : "the offset"}.`,
    unseekable: "The recording's server does not support Range requests, so the browser cannot jump to this turn.",
    failed: `The recording could not be loaded. ${isSimulated ? "A simulated call has audio once it has ended, until the demo is restarted." : "It may not be ready yet; else check the service's recordingUrl."}`,
  };
  const problem = problems[status];
  return (
    <div className="row">
      <audio ref={attach} preload="none" />
      <button className={`primary ${styles.play}`} onClick={() => (isOn ? player.pause() : onPlay())}>
        <PlayIcon isOn={isOn} /> {isOn ? "Pause" : label}
      </button>
      {!isAligned && <Offset />}
      {status === "loading" && <span className="muted">Loading the recording…</span>}
      {problem && (
        <span key={status} ref={bringIntoSight} role="alert" className="bad">
          {problem}
        </span>
      )}
    </div>
  );
}

function Offset(): ReactNode {
  const view = useView();
  const offsetMs = offsetIn(view);
  const setOffset = (ms: number): void => view.choose({ _offset: Math.round(ms) || null });
  return (
    <span role="group" aria-label="Recording offset" className={styles.offset}>
      <span className="muted">
        Offset{" "}
        <Explain name="Offset">
          A recording is taken to begin when its call does. If the cursor is behind what you hear, raise the offset; if
          it is ahead, lower it. Import the recording with --conversation, and it needs none.
        </Explain>
      </span>
      <button aria-label={`Lower the offset by ${NUDGE_MS} ms`} onClick={() => setOffset(offsetMs - NUDGE_MS)}>
        −
      </button>
      <input
        key={offsetMs}
        type="number"
        aria-label="Offset in milliseconds"
        defaultValue={offsetMs}
        onBlur={({ target }) => Number(target.value) !== offsetMs && setOffset(Number(target.value))}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      />
      <button aria-label={`Raise the offset by ${NUDGE_MS} ms`} onClick={() => setOffset(offsetMs + NUDGE_MS)}>
        +
      </button>
      <span className="muted">ms</span>
    </span>
  );
}

export const PlayIcon = ({ isOn = false }: { isOn?: boolean }): ReactNode => (
  <svg viewBox="0 0 10 10" width="10" height="10" aria-hidden fill="currentColor">
    <path d={isOn ? "M1 0h3v10H1zM6 0h3v10H6z" : "M1 0l9 5-9 5z"} />
  </svg>
);
