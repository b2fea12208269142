// The wall-clock truth that scripted agents noted while their spans were exported.
import { expect } from "vitest";
import type { Turn } from "../lib/turns/turn";
import { fixture, readJson } from "./fixtures";

const WITHIN_MS = 20;

export const within = (toleranceMs: number, ms: number) =>
  expect.toSatisfy((value) => value !== null && Math.abs(value - ms) <= toleranceMs, `${ms} ± ${toleranceMs}`);
export const near = (ms: number) => within(WITHIN_MS, ms);
export const warningOf = (text: string) => expect.arrayContaining([expect.stringContaining(text)]);

export interface TruthRow {
  kind: string;
  initiator: string;
  answered: boolean;
  latencyMs: number | null;
  answerMs?: number | null;
  asrMs: number | null;
  llmMs: number | null;
  ttsMs: number | null;
  overlap: string | null;
  stopMs?: number | null;
}

/** Reads the three layouts that the captures have. */
export function readTruth(file: string): TruthRow[] {
  return readJson(file).turns.flatMap((row) => {
    if ("initiator" in row) return { ...row, answered: row.firstAudio !== null };
    if ("voice_to_voice_ms" in row) {
      return {
        kind: row.scenario,
        initiator: row.user_speech_start_unix_ms === null ? "agent" : "user",
        answered: row.first_bot_audio_unix_ms !== null,
        latencyMs: row.voice_to_voice_ms,
        answerMs: row.voice_to_answer_ms,
        asrMs: row.stt_ms,
        llmMs: row.llm_ttft_ms,
        ttsMs: row.tts_ttfb_ms,
        overlap: row.interrupted ? "barge_in" : null,
        stopMs: row.barge_in_stop_ms,
      };
    }
    // Speech that a hang-up cut short was never committed, so it is no turn.
    if (row.kind === "hang_up_while_user_speaks") return [];
    const noise = row.falseInterruption;
    return {
      kind: row.kind,
      initiator: row.userSpeechStartUnixMs === null ? "agent" : "user",
      answered: row.firstAgentAudioUnixMs !== null,
      latencyMs: row.voiceToVoiceMs,
      asrMs: row.sttMs,
      llmMs: row.llmTtftIncludingRetryMs ?? row.llmTtftMs,
      ttsMs: row.ttsTtfbMs,
      overlap: noise ? "false_barge_in" : row.interruptedBy === "barge_in" ? "barge_in" : null,
      stopMs: noise ? noise.pausedUnixMs - noise.noiseStartUnixMs : row.bargeInToSilenceMs,
    };
  });
}

export const truthOf = (name: string) => readTruth(fixture(name, "truth.json"));

/** `unknown` lists what the spans cannot tell, as "figure" or "kind.figure"; exactly those must be null. */
export function expectTruth(turns: Turn[], truth: TruthRow[], { unknown = [] as string[] } = {}) {
  expect(turns.map((turn) => turn.initiator)).toEqual(truth.map((row) => row.initiator));
  truth.forEach((row, position) => {
    const turn = turns[position];
    const { asr: asrMs, llm: llmMs, tts: ttsMs } = turn.ownMs;
    const found = {
      latencyMs: turn.latencyMs,
      answerMs: turn.answerMs,
      asrMs,
      llmMs,
      ttsMs,
      stopMs: turn.overlaps[0]?.stopMs ?? null,
    };
    const isUnknown = (figure: string) => unknown.includes(figure) || unknown.includes(`${row.kind}.${figure}`);
    for (const [figure, value] of Object.entries(found)) {
      const label = `${figure} of turn ${position} (${row.kind})`;
      if (isUnknown(figure) || row[figure] === null) expect.soft(value, label).toBeNull();
      else if (row[figure] !== undefined)
        expect.soft(Math.abs((value ?? Infinity) - row[figure]), label).toBeLessThanOrEqual(WITHIN_MS);
    }
    expect
      .soft(turn.answered, `answered, turn ${position} (${row.kind})`)
      .toBe(isUnknown("answered") ? null : row.answered);
    if (!isUnknown("overlap"))
      expect
        .soft(
          turn.overlaps.map(({ kind }) => kind),
          `overlaps of turn ${position}`,
        )
        .toEqual(row.overlap ? [row.overlap] : []);
    const shares = Object.values(turn.stagesMs).filter((ms) => ms !== null);
    expect
      .soft(shares.length > 0 ? shares.reduce((a, b) => a + b) : null, `stage total of turn ${position}`)
      .toBe(turn.latencyMs);
  });
}
