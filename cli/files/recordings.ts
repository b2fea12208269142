// Recordings among the files of a command, as spans.
import { createHash } from "node:crypto";
import { open, stat } from "node:fs/promises";
import { basename, extname } from "node:path";
import { AudioPool } from "../../collector/threads/audio-pool";
import { asCall, CHANNEL_NAMES, findAgentChannel, type ChannelName } from "../../lib/audio/agent-channel";
import type { Channels } from "../../lib/audio/listen";
import { InputError } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { countOf, formatCount } from "../../lib/base/wording";
import type { Thresholds } from "../../lib/settings";
import { fitRecording, type Traced } from "../../lib/sources/recording/fit";
import { recordingSpan } from "../../lib/sources/recording/span";
import type { Span } from "../../lib/spans/span";
import { isTestCallId } from "../../lib/test-calls/marking";
import type { RecordingOptions } from "../options/recording-flags";
import { createProgress } from "../output/terminal";
import type { OtlpFile } from "./otlp-files";

const AUDIO_NAME = /\.(wav|wave|mp3|ogg|oga|opus|flac|m4a|mp4|webm|aac)$/i;
const AUDIO_OPENING = /^(RIFF|RF64|fLaC|OggS|ID3)/;
/** The recordings of one folder nearly always come from one recorder. */
const MAJORITY = 0.9;

/** Only a file on disk, since a recording is read out of order. */
async function isRecording({ path }: OtlpFile): Promise<boolean> {
  if (!(await stat(path)).isFile()) return false;
  if (AUDIO_NAME.test(path)) return true;
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(4)).finally(() => file.close());
  return AUDIO_OPENING.test(buffer.toString("latin1"));
}

export async function sortFiles(files: readonly OtlpFile[]): Promise<Record<"recordings" | "traces", OtlpFile[]>> {
  const [recordings, traces]: [OtlpFile[], OtlpFile[]] = [[], []];
  for (const file of files)
    ((await isRecording(file).catch((error: unknown) => Promise.reject(fileError(file.path, error))))
      ? recordings
      : traces
    ).push(file);
  return { recordings, traces };
}

interface Heard extends OtlpFile {
  channels: Channels;
}

type Notify = (notice: string) => void;

async function listenToAll(files: readonly OtlpFile[], notify: Notify): Promise<Heard[]> {
  const [pool, progress] = [new AudioPool(), createProgress()];
  let done = 0;
  const listen = async (file: OtlpFile): Promise<Heard[]> => {
    try {
      return [{ ...file, channels: await pool.listen(file.path) }];
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      if (!file.foundInFolder) throw new InputError(`${file.path}: ${error.message}.`);
      progress.clear();
      notify(`Skipped ${file.path}: ${error.message}.`);
      return [];
    } finally {
      if (files.length > 1) progress.update(`Measured ${formatCount(++done)} of ${countOf(files.length, "recording")}`);
    }
  };
  try {
    return (await Promise.all(files.map(listen))).flat();
  } finally {
    progress.clear();
    await pool.close();
  }
}

/** Says which were taken. */
function agentChannelsOf(all: readonly Heard[], notify: Notify): (ChannelName | null)[] {
  const found = all.map(({ path, channels }) => (isTestCallId(basename(path)) ? "right" : findAgentChannel(channels)));
  const countOn = (side: ChannelName): number => found.filter((one) => one === side).length;
  const clear = countOn("left") + countOn("right");
  const usual = CHANNEL_NAMES.find((side) => clear >= 3 && countOn(side) >= MAJORITY * clear);
  const sides = all.map(({ path }, place) => {
    const side = found[place] ?? usual;
    if (usual && side !== usual) {
      notify(
        `Skipped ${path}: its agent seems to be on the ${side} channel, unlike the others'. Give it by itself, or give --agent-channel.`,
      );
      return null;
    }
    if (side) return side;
    throw new InputError(
      `${path}: it is unclear which channel is the agent's. Give --agent-channel left or --agent-channel right.`,
    );
  });
  for (const side of CHANNEL_NAMES) {
    const [first, ...more] = all.filter((_, place) => sides[place] === side);
    const which = more.length > 0 ? countOf(more.length + 1, "recording") : first?.path;
    if (first)
      notify(`The agent was taken to be on the ${side} channel of ${which}. If it is not, give --agent-channel.`);
  }
  return sides;
}

const withoutExtension = (path: string): string => path.slice(0, path.length - extname(path).length);

/** Gives the turns of a traced call, or none if there is no such call. */
export type FindCall = (conversationId: string) => Promise<readonly Traced[]> | readonly Traced[];

export async function spansOfRecordings(
  files: readonly OtlpFile[],
  options: RecordingOptions,
  { thresholds, findCall, notify }: { thresholds: Thresholds; findCall: FindCall; notify: Notify },
): Promise<Span[]> {
  const { conversation, startedAt, service = "recordings" } = options;
  if ((conversation !== undefined || startedAt !== undefined) && files.length !== 1)
    throw new InputError(
      `--${conversation === undefined ? "started-at" : "conversation"} is for one recording, and ${files.length} were given.`,
    );
  const all = await listenToAll(files, notify);
  const sides = options.agentChannel ? [] : agentChannelsOf(all, notify);
  const [spans, madeAtMs]: [Span[], number] = [[], Date.now()];
  const names = all.map(({ path }) => withoutExtension(basename(path)));

  for (const [place, { path, channels }] of all.entries()) {
    const side = options.agentChannel ?? sides[place];
    if (!side) continue;
    const heard = asCall(channels, side);
    const name = names[place] ?? path;
    // Some recorders give every call a folder, and every file the same name.
    const conversationId =
      conversation ?? (names.indexOf(name) === names.lastIndexOf(name) ? name : withoutExtension(path));
    // A recording with the name of a traced call would otherwise give its turns a second time.
    const traced = (await findCall(conversationId)).filter(({ turn }) => turn.source !== "recording");
    if (traced.length > 0) {
      const fit = fitRecording(heard, traced, thresholds, { madeAtMs });
      if ("misfit" in fit)
        throw new InputError(
          `${path} does not fit the conversation ${conversationId}. ${fit.misfit} Check that it is that call's, and --agent-channel.`,
        );
      if (all.length === 1)
        notify(`Joined ${path} to ${countOf(fit.matched, "turn")} of the conversation ${conversationId}.`);
      spans.push(...fit.spans);
      continue;
    }
    if (conversation !== undefined)
      throw new InputError(`There is no traced conversation with the id ${conversation}.`);
    if (heard.caller.speech.length + heard.agent.speech.length === 0) notify(`${path}: nobody speaks in it.`);
    const callMs = startedAt ?? Math.round((await stat(path)).mtimeMs) - heard.lengthMs;
    const traceId = createHash("sha256")
      .update(JSON.stringify([name, channels.left.levels, channels.right.levels]))
      .digest("hex")
      .slice(0, 32);
    const anchors = [{ fileMs: 0, callMs: Math.max(callMs, 0), rate: 1 }];
    spans.push(
      recordingSpan(heard, { traceId, conversationId, resource: { "service.name": service }, anchors, madeAtMs }),
    );
  }
  return spans;
}
