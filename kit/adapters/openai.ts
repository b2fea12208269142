import { durationMs } from "./audio-format.js";
import { AudioOffsets } from "./audio-offsets.js";
import type { Exchange } from "./exchange.js";
import { amountAt, countWords, field, textAt } from "./fields.js";
import { ModelAdapter } from "./model-adapter.js";
import { ModelRequest } from "./model-request.js";
import { DEFAULT_SESSION, isAside, readSession, readUsage, type Session } from "./openai-session.js";
import { RecentMap } from "./recent-map.js";

/** A shorter sound that the server never took up may have been a noise. */
const SHORTEST_SPEECH_MS = 600;

/** What the server has said of a user's item before committing it. */
interface Speech {
  noticedAt?: number;
  startMs?: number;
  endMs?: number;
  /** The server commits a stretch of silence in order to prompt the user. */
  isIdleTimeout?: boolean;
}

/** Follows one session of OpenAI's Realtime API, under its GA or its beta names. */
export class OpenAIRealtimeAdapter extends ModelAdapter {
  #session = DEFAULT_SESSION;
  #requestedSettings: Partial<Session> = {};
  readonly #offsets = new AudioOffsets();
  #appCommitted = false;
  /** Asked for, but not yet created. */
  #asked: { request: ModelRequest; eventId?: string } | undefined;
  readonly #responses = new RecentMap<ModelRequest>();
  /** The turn whose audio the server itself plays, over WebRTC or SIP. */
  #serverPlays: Exchange | undefined;
  // These are all by item id.
  readonly #speech = new RecentMap<Speech>();
  readonly #interrupted = new RecentMap<Exchange>();
  readonly #toolNames = new RecentMap<string | undefined>();
  readonly #spokenItems = new RecentMap<{ exchange: Exchange; afterMs: number }>();

  protected onSent(event: unknown): void {
    switch (textAt(event, "type")) {
      case "input_audio_buffer.append": {
        const audio = textAt(event, "audio") ?? "";
        this.#offsets.sent(durationMs(audio, this.#session.input), this.dialogue.clock.now());
        return this.userAudio(audio, this.#session.input);
      }
      case "input_audio_buffer.commit":
        this.#appCommitted = true;
        this.#dropAsked();
        return void this.dialogue.commit({ until: this.dialogue.clock.now(), isCutByApp: true });
      case "session.update": {
        const settings = readSession(field(event, "session"));
        // It applies to the very next chunk, which is sent before the server confirms.
        Object.assign(this.#requestedSettings, settings);
        return this.#configure(settings);
      }
      case "response.create":
        return isAside(field(event, "response")) ? undefined : this.#ask(textAt(event, "event_id"));
      case "conversation.item.create":
        return this.tools.finish(textAt(event, "item", "call_id") ?? "");
      case "conversation.item.truncate":
        return this.#truncated(event);
    }
  }

  protected onReceived(event: unknown): void {
    const itemId = textAt(event, "item_id") ?? "";
    switch (textAt(event, "type")) {
      case "session.created":
        return this.#configure({ ...readSession(field(event, "session")), ...this.#requestedSettings });
      case "session.updated":
        return this.#configure(readSession(field(event, "session")));
      case "input_audio_buffer.speech_started":
        return this.#speechStarted(itemId, amountAt(event, "audio_start_ms"));
      case "input_audio_buffer.speech_stopped":
        return void this.#speech.set(itemId, { ...this.#speech.get(itemId), endMs: amountAt(event, "audio_end_ms") });
      case "input_audio_buffer.timeout_triggered":
        return void this.#speech.set(itemId, { isIdleTimeout: true });
      case "input_audio_buffer.committed":
        return this.#committed(this.#speech.take(itemId));
      // The model hears the audio itself and does not wait for this, so it is no ASR stage.
      case "conversation.item.input_audio_transcription.completed": {
        const [exchange, transcript] = [this.#interrupted.take(itemId), textAt(event, "transcript")];
        this.dialogue.hearing.countsWords = true;
        if (exchange && transcript !== undefined) exchange.interruption.words = countWords(transcript);
        return;
      }
      // A tool's result may come from another connection to the same session.
      case "conversation.item.added":
      case "conversation.item.created":
        if (textAt(event, "item", "type") === "function_call_output")
          this.tools.finish(textAt(event, "item", "call_id") ?? "");
        return;
      case "response.created":
        return this.#created(field(event, "response"));
      case "response.done":
        return this.#done(field(event, "response"));
      case "response.mcp_call.completed":
        return this.tools.finish(itemId);
      case "response.mcp_call.failed":
        return this.tools.finish(itemId, "fail");
      case "output_audio_buffer.stopped":
        return this.#serverPlays?.playout.ranOut(this.dialogue.clock.now());
      case "output_audio_buffer.cleared":
        return this.dialogue.stop();
      case "error":
        return this.#refused(field(event, "error"));
      default: {
        const request = this.#responses.get(textAt(event, "response_id") ?? "");
        if (request) this.#output(request, event, itemId);
      }
    }
  }

  protected failRunning(code: string): void {
    this.#asked?.request.fail(code);
    for (const request of this.#responses.values()) request.fail(code);
    // A dead session commits nothing, so speech that it left lying would otherwise make no turn.
    const audio = { until: this.dialogue.clock.now() };
    const { start = 0, end = 0 } = this.dialogue.hearing.find(audio) ?? {};
    if (end - start < SHORTEST_SPEECH_MS) return;
    this.dialogue.commit(audio);
    this.#start().fail(code);
  }

  #configure(settings: Partial<Session>): void {
    this.#session = { ...this.#session, ...settings };
  }

  #speechStarted(itemId: string, startMs: number | undefined): void {
    this.#appCommitted = false;
    this.#speech.set(itemId, { noticedAt: this.dialogue.clock.now(), startMs });
    const exchange = this.dialogue.interruptionDetected();
    if (!exchange) return;
    this.#interrupted.set(itemId, exchange);
    if (this.#session.interrupts && !this.isBridged && !this.#serverPlays) this.dialogue.assumeStop();
  }

  #committed(speech: Speech | undefined): void {
    if (speech?.isIdleTimeout || this.#appCommitted) return;
    const { silenceMs, createsResponse } = this.#session;
    const { startMs, endMs, noticedAt } = speech ?? {};
    const moment = (offsetMs: number | undefined): number | undefined => this.#offsets.momentOf(offsetMs);
    // The offsets only say which sounds were committed: they include the prefix padding and the silence wait.
    const audio = {
      from: moment(startMs),
      until: moment(endMs) ?? this.dialogue.clock.now(),
      roughEnd: endMs === undefined || silenceMs === undefined ? undefined : moment(endMs - silenceMs),
      isCutByApp: !speech,
    };
    this.#dropAsked();
    this.dialogue.commit(audio, { noticedAt });
    if (speech && createsResponse) this.#ask();
  }

  #start(): ModelRequest {
    const { model, voice } = this.#session;
    return ModelRequest.start(this.dialogue.answering(), { provider: "openai", model, voice });
  }

  #ask(eventId?: string): void {
    // The server runs one response at a time. If it takes this one after all, it starts at `response.created`.
    const requests = [...this.#responses.values(), this.#asked?.request];
    if (!requests.some(isRunning)) this.#asked = { request: this.#start(), eventId };
  }

  #dropAsked(): void {
    this.#asked?.request.cancel();
    this.#asked = undefined;
  }

  #created(response: unknown): void {
    const id = textAt(response, "id");
    if (id === undefined || this.#responses.has(id) || isAside(response)) return;
    const asked = this.#asked?.request;
    this.#asked = undefined;
    this.#responses.set(id, isRunning(asked) ? asked : this.#start());
  }

  #output(request: ModelRequest, event: unknown, itemId: string): void {
    const { exchange } = request;
    switch (textAt(event, "type")) {
      case "response.output_audio.delta":
      case "response.audio.delta":
        if (!this.#spokenItems.has(itemId)) this.#spokenItems.set(itemId, { exchange, afterMs: exchange.generatedMs });
        return this.modelAudio(request, textAt(event, "delta") ?? "", this.#session.output);
      case "output_audio_buffer.started":
        request.output();
        if (this.#serverPlays !== exchange) this.#serverPlays?.playout.ranOut(this.dialogue.clock.now());
        this.#serverPlays = exchange;
        return this.dialogue.serverPlays(exchange);
      // Audio that joins a buffer which is still playing has no event at its start. The span's end stands in.
      case "response.output_audio.done":
      case "response.audio.done":
        request.hasOutput ||= this.#serverPlays?.isPlaying ?? false;
        return;
      // The beta API names the function only here.
      case "response.output_item.added":
        return void this.#toolNames.set(textAt(event, "item", "id") ?? "", textAt(event, "item", "name"));
      case "response.function_call_arguments.done":
      case "response.mcp_call_arguments.done": {
        const name = this.#toolNames.take(itemId) ?? textAt(event, "name");
        return this.tools.start(request, textAt(event, "call_id") ?? itemId, name);
      }
    }
  }

  #done(response: unknown): void {
    const request = this.#responses.get(textAt(response, "id") ?? "");
    if (!request || request.isOver) return;
    const [status, details] = [textAt(response, "status"), field(response, "status_details")];
    request.stage.usage(readUsage(field(response, "usage")));
    if (status === "failed") request.fail(textAt(details, "error", "code") ?? textAt(details, "error", "type"));
    else if (textAt(details, "reason") === "content_filter") request.fail("content_filter");
    else if (status === "cancelled") request.cancel();
    else return request.complete();
    // The server announces even the calls that it broke off.
    for (const id of this.tools.idsOf(request)) this.tools.finish(id, "cancel");
  }

  #truncated(event: unknown): void {
    const item = this.#spokenItems.get(textAt(event, "item_id") ?? "");
    const heardMs = amountAt(event, "audio_end_ms");
    if (this.isBridged || !item || heardMs === undefined) return;
    item.exchange.heardMs = item.afterMs + heardMs;
    if (item.exchange.isPlaying || item.exchange === this.dialogue.justStopped) this.dialogue.stop();
  }

  /** Most errors are about some other event, such as a cancel that came too late, and fail nothing. */
  #refused(error: unknown): void {
    const [asked, cause] = [this.#asked, textAt(error, "event_id")];
    if (cause === undefined ? textAt(error, "type") === "server_error" : cause === asked?.eventId)
      asked?.request.fail(textAt(error, "code") ?? textAt(error, "type"));
  }
}

const isRunning = (request: ModelRequest | undefined): request is ModelRequest =>
  request !== undefined && !request.isOver && request.exchange.state === "open";
