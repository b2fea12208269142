import type { Turn } from "@turnscope/kit";
import { msOf } from "../audio/pcm";
import type { ToolCall } from "../engines/engine";
import { Chunker } from "./chunker";
import type { AgentEntry, History, Piece } from "./history";
import { askModel, paced } from "./model-request";
import type { Playout } from "./playout";
import type { Call, CascadeSettings } from "./settings";

/** A model that only ever calls tools must not keep a caller waiting for good. */
const MOST_MODEL_REQUESTS = 4;

export interface ReplyParts extends Call {
  turn: Turn;
  playout: Playout;
  history: History;
  settings: CascadeSettings;
}

/** Streams the model into the synthesiser a piece at a time, so that speech starts while the model is still writing. */
export class Reply {
  /** How much of the audio the caller heard, if it was cut short. */
  heardMs = Infinity;
  readonly #cancelling = new AbortController();
  readonly #pieces: Piece[] = [];
  #isWritten = false;
  #synthesis: Promise<void> = Promise.resolve();

  constructor(private readonly parts: ReplyParts) {}

  /** The pieces that were not heard to their end. Undefined if the model had not finished. */
  get rest(): string | undefined {
    const unheard = this.#pieces.filter(({ untilMs = Infinity }) => untilMs > this.heardMs);
    return this.#isWritten ? unheard.map(({ text }) => text).join(" ") : undefined;
  }

  /** Both resolve once all the audio is with the playout. */
  async say(text: string): Promise<void> {
    if (text !== "") this.#speak(text, this.#newEntry());
    this.#isWritten = true;
    await this.#synthesis;
  }

  async generate(): Promise<void> {
    for (let requests = 1; requests <= MOST_MODEL_REQUESTS; requests++) {
      const entry = this.#newEntry();
      const calls = await this.#write(entry, requests < MOST_MODEL_REQUESTS);
      if (calls.length === 0) break;
      await Promise.all(calls.map(async (call) => entry.tools.push({ call, result: await this.#run(call) })));
    }
    this.#isWritten = !this.#cancelling.signal.aborted;
    await this.#synthesis;
  }

  cancel(): void {
    this.#cancelling.abort();
  }

  #newEntry(): AgentEntry {
    return this.parts.history.add<AgentEntry>({ answer: this, pieces: [], tools: [] });
  }

  async #write(entry: AgentEntry, mayUseTools: boolean): Promise<ToolCall[]> {
    const { history, settings } = this.parts;
    const messages = [{ role: "system", content: settings.instructions() } as const, ...history.messages()];
    const prompt = { messages, tools: mayUseTools ? settings.tools : [] };
    const chunker = new Chunker();
    const pieces: string[] = [];
    const calls: ToolCall[] = [];
    for await (const output of askModel(prompt, { ...this.parts, signal: this.#cancelling.signal })) {
      if ("toolCall" in output) calls.push(output.toolCall);
      else pieces.push(...chunker.push(output.text));
      if (!settings.isSequential) for (const piece of pieces.splice(0)) this.#speak(piece, entry);
    }
    const rest = [...pieces, ...chunker.flush()].join(" ");
    if (rest !== "") this.#speak(rest, entry);
    return calls;
  }

  /** A tool's failure goes to the model, which can tell the caller. */
  async #run(call: ToolCall): Promise<string> {
    const { signal } = this.#cancelling;
    const tool = this.parts.settings.tools.find(({ name }) => name === call.name);
    if (!tool) return "There is no such tool.";
    return this.parts.turn
      .tool(tool.name, { signal })
      .run(() => tool.run(call.arguments, signal))
      .catch(() => (signal.throwIfAborted(), "The tool failed."));
  }

  #speak(text: string, entry: AgentEntry): void {
    const piece: Piece = { text };
    entry.pieces.push(piece);
    this.#pieces.push(piece);
    this.#synthesis = this.#synthesis.then(() => this.#synthesise(piece));
    // A failure is met where the chain is awaited, which may be much later.
    this.#synthesis.catch(() => undefined);
  }

  async #synthesise(piece: Piece): Promise<void> {
    const { turn, playout, client, settings } = this.parts;
    const { tts } = settings.engines;
    const { signal } = this.#cancelling;
    signal.throwIfAborted();
    const stage = turn.tts({ ...tts.about, signal });
    stage.text(piece.text);
    client.receive({ type: "caption", turn: turn.id, speaker: "agent", text: piece.text });
    piece.fromMs = playout.queuedMs;
    const speech = paced(tts.speak(piece.text, { signal, stage }), settings);
    for await (const audio of stage.stream(speech, { audioMs: msOf })) playout.push(audio);
    piece.untilMs = playout.queuedMs;
  }
}
