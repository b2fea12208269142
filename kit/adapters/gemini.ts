import { geminiUsage } from "../provider-chunks.js";
import type { StageOptions, Usage } from "../stage-facts.js";
import { fieldsOf } from "../values.js";
import type { Dialogue } from "./dialogue.js";
import { countWords, field, listAt, textAt } from "./fields.js";
import { addUsage, readAudio, readFailure } from "./gemini-fields.js";
import type { Sound } from "./hearing.js";
import { ModelAdapter } from "./model-adapter.js";
import { ModelRequest } from "./model-request.js";
import { PresumedTurns } from "./presumed-turns.js";

const [INPUT_RATE, OUTPUT_RATE] = [16_000, 24_000];
/** A short interruption can be over before the server reports it. */
const LATEST_INTERRUPTION_MS = 1500;

/** Follows one session of the Gemini Live API. Its messages carry no ids, so they are paired by order. */
export class GeminiLiveAdapter extends ModelAdapter {
  readonly #options: StageOptions;
  readonly #presumed: PresumedTurns;
  /** The request that the next output belongs to. */
  #request: ModelRequest | undefined;
  /** It gives no more output, but its `turnComplete`, which brings the usage, may still come. */
  #closing: { request: ModelRequest; wasInterrupted: boolean } | undefined;
  /** Only some models complete the turn of a tool call, so that `turnComplete` may have been this follow-up's. */
  #mayHaveEnded: ModelRequest | undefined;
  /** What the model used in turns that gave no output, on its way to one that will. */
  #silentUsage: Usage | undefined;
  /** The app or the server marks the end of each utterance, so none need be presumed. */
  #isActivityMarked = false;
  #activityStartedAt: number | undefined;
  #wasTranscribed = false;

  constructor(dialogue: Dialogue, isBridged: boolean, model: string | undefined) {
    super(dialogue, isBridged);
    this.#options = { provider: "gcp.gemini", model };
    this.#presumed = new PresumedTurns(dialogue, this.#options);
    dialogue.hearing.onSoundEnd = (sound) => this.#paused(sound);
    dialogue.beforeEnd = () => this.#presumed.giveUp();
  }

  /** Takes the argument of the SDK's `send…` methods, or the message that they put on the wire. */
  protected onSent(message: unknown): void {
    const body = field(message, "realtimeInput") ?? field(message, "clientContent") ?? field(message, "toolResponse");
    const input = body ?? message;
    this.#options.model ??= textAt(message, "setup", "model")?.split("/").at(-1);
    for (const blob of ["audio", "media", "mediaChunks"].flatMap((name) => listAt(input, name))) {
      const audio = readAudio(blob, INPUT_RATE);
      if (audio) this.userAudio(audio.base64, audio.format);
    }
    if (field(input, "audioStreamEnd") === true) this.dialogue.hearing.audioEnded();
    if (field(input, "activityStart")) this.#activityStarted();
    if (field(input, "activityEnd")) this.#activityEnded(true);
    // The SDK fills in `turnComplete`; on the wire its absence means false.
    const isPrompt = field(input, "turnComplete") ?? (body === undefined && field(input, "turns") !== undefined);
    if (isPrompt === true || textAt(input, "text")) this.#prompted();
    this.#toolsAnswered(listAt(input, "functionResponses"));
  }

  protected onReceived(message: unknown): void {
    const content = field(message, "serverContent");
    const activity = textAt(message, "voiceActivity", "voiceActivityType") ?? textAt(message, "voiceActivity", "type");
    if (activity === "ACTIVITY_START") this.#activityStarted();
    if (activity === "ACTIVITY_END" && this.#activityStartedAt !== undefined) this.#activityEnded(false);
    if (countWords(textAt(content, "inputTranscription", "text") ?? "") > 0) this.#transcribed();

    // Thoughts and text are not yet an answer, and transcripts come in no order, so only audio and calls count.
    for (const part of listAt(content, "modelTurn", "parts")) {
      const audio = readAudio(field(part, "inlineData"), OUTPUT_RATE);
      if (audio) this.modelAudio(this.#answering(), audio.base64, audio.format);
    }
    for (const call of listAt(message, "toolCall", "functionCalls"))
      this.tools.start(this.#answering(), callId(call), textAt(call, "name"));
    for (const id of listAt(message, "toolCallCancellation", "ids")) this.tools.finish(textAt(id) ?? "", "cancel");
    if (field(content, "interrupted") === true) this.#interrupted();

    const failure = readFailure(content);
    if (failure) this.#request ??= this.#presumed.confirm();
    const usage = field(message, "usageMetadata");
    const goesOn = !failure && textAt(content, "interactionStatus") === "IN_PROGRESS";
    if (usage) this.#used(geminiUsage(fieldsOf(usage)), goesOn);
    if (field(content, "turnComplete") !== true) return;
    if (goesOn) this.#stepCompleted();
    else this.#turnCompleted(failure);
  }

  #used(usage: Usage, goesOn: boolean): void {
    const request = this.#closing?.request ?? this.#request;
    const total = addUsage(this.#silentUsage, usage);
    this.#silentUsage = goesOn && !request?.hasOutput ? total : undefined;
    if (!this.#silentUsage) request?.stage.usage(total);
  }

  protected failRunning(code: string): void {
    this.#close();
    (this.#request ?? this.#presumed.confirm())?.fail(code);
  }

  #paused(sound: Sound): void {
    if (!this.#isActivityMarked && !this.dialogue.playing) this.#presumed.paused(sound);
  }

  #transcribed(): void {
    // During an answer, these are as likely late words of the question.
    if (this.#request?.hasOutput) return;
    this.#wasTranscribed = true;
    this.#presumed.transcribed();
  }

  #activityStarted(): void {
    this.#isActivityMarked = true;
    this.#activityStartedAt ??= this.dialogue.clock.now();
    this.#presumed.discard();
    this.dialogue.interruptionDetected();
  }

  #activityEnded(isCutByApp: boolean): void {
    const noticedAt = this.#activityStartedAt;
    this.#activityStartedAt = undefined;
    this.#presumed.discard();
    this.#retire(true);
    const exchange = this.dialogue.commit({ until: this.dialogue.clock.now(), isCutByApp }, { noticedAt });
    this.#request = ModelRequest.start(exchange, this.#options);
  }

  /** Text from the app: a greeting's cue, or something typed. */
  #prompted(): void {
    if (this.#request && !this.#request.hasOutput && this.#request.exchange.state === "open") return;
    this.#presumed.giveUp();
    this.#retire(true);
    this.#request = ModelRequest.start(this.dialogue.answering(), this.#options);
  }

  #toolsAnswered(responses: unknown[]): void {
    for (const response of responses) if (field(response, "willContinue") !== true) this.tools.finish(callId(response));
    const isAnswerDue = responses.some((response) => textAt(response, "scheduling") !== "SILENT");
    const exchange = this.dialogue.latest;
    if (!isAnswerDue || !exchange?.expectsMore || !exchange.awaitsOutput || this.tools.runIn(exchange)) return;
    this.#retire(false);
    this.#request = ModelRequest.start(exchange, this.#options);
  }

  #interrupted(): void {
    const { dialogue } = this;
    // Text from the app interrupts too. Then the request that it began is not the one that was cut.
    if (!this.#closing?.wasInterrupted) {
      dialogue.interruptionDetected();
      this.#retire(true);
    }
    if (!this.isBridged) dialogue.assumeStop();
    const sound = dialogue.hearing.sounds.at(-1);
    const isItsSound = sound?.isOver && !sound.isClaimed && dialogue.clock.now() - sound.to < LATEST_INTERRUPTION_MS;
    if (isItsSound && !this.#isActivityMarked) this.#presumed.paused(sound);
  }

  #answering(): ModelRequest {
    const running = this.#request?.exchange.state === "open" ? this.#request : undefined;
    if (running?.hasOutput) return running;
    this.#close();
    const mayHaveEnded = running === this.#mayHaveEnded;
    const isOvertaken = !running || this.#presumed.isSpeech || (mayHaveEnded && this.#presumed.exists);
    if (isOvertaken) running?.[mayHaveEnded ? "complete" : "cancel"]();
    this.#request = (isOvertaken ? this.#presumed.confirm() : running) ?? this.#unexpected();
    this.#presumed.discard();
    this.#wasTranscribed = false;
    return this.#request;
  }

  /** Output that nothing seen here asked for: the user was too quiet to hear, never paused, or did not speak. */
  #unexpected(): ModelRequest {
    const { dialogue } = this;
    const now = dialogue.clock.now();
    const utterance = dialogue.hearing.claim({ until: now });
    const isForUser = this.#wasTranscribed || (utterance !== undefined && !dialogue.latest?.awaitsOutput);
    const exchange = isForUser ? dialogue.adopt(dialogue.open().userTurn(utterance?.start)) : dialogue.answering();
    const request = ModelRequest.start(exchange, this.#options);
    // Output dated before its request is read as a wait of unknown length, not as one of 0 ms.
    request.stage.ready(now - 1);
    return request;
  }

  /** This comes only when the server reckons that the audio has played, so it times nothing. */
  #turnCompleted(failure: string | undefined): void {
    const [request, closing] = [this.#request, this.#closing];
    this.#close();
    if (closing && !failure) return void (this.#mayHaveEnded = closing.wasInterrupted ? undefined : request);
    this.#request = undefined;
    if (failure) request?.fail(failure);
    else request?.complete();
  }

  /** A model that reasons in the background completes a turn after "one moment", and answers in a later one. */
  #stepCompleted(): void {
    const request = this.#request;
    this.#mayHaveEnded = undefined;
    if (this.#closing) return this.#close();
    if (!request?.hasOutput) return;
    const { exchange } = request;
    request.complete();
    this.#request = undefined;
    if (!exchange.isLive) return;
    // While a tool runs, the wait is the tool's, and its result starts the next request.
    if (this.tools.runIn(exchange)) exchange.expectsMore = true;
    else this.#request = ModelRequest.start(exchange, this.#options);
  }

  /** The next output is another request's. */
  #retire(wasInterrupted: boolean): void {
    const request = this.#request;
    if (!request) return;
    this.#close();
    this.#request = undefined;
    if (request.hasOutput) this.#closing = { request, wasInterrupted };
    else request.cancel();
  }

  #close(): void {
    if (!this.#closing) return;
    const { request, wasInterrupted } = this.#closing;
    this.#closing = undefined;
    if (wasInterrupted) request.cancel();
    else request.complete();
  }
}

/** Vertex AI gives a call no id. */
const callId = (call: unknown): string => textAt(call, "id") ?? textAt(call, "name") ?? "";
