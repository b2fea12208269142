import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";
import { setIfKnown } from "./recorder.js";
import type { TextTail } from "./spoken-text.js";
import type { Usage } from "./stage-facts.js";
import { Starvation } from "./starvation.js";

export type StageKind = "asr" | "llm" | "tts" | "tool";

/** What one LLM or TTS request added to the answer. Its stage fills it in. */
export interface Contribution {
  readonly kind: StageKind;
  usage: Usage;
  gaveOutput: boolean;
  /** It was cancelled, or failed, before the turn's first audio. */
  wasDiscarded: boolean;
}

/** Beyond this many requests in one turn, the totals are not reported. */
const MOST_CONTRIBUTIONS = 512;

/** What the requests of one turn made between them, and how much of it was for nothing. */
export class Answer {
  readonly starvation = new Starvation();
  readonly tail: TextTail = { text: "" };
  hasBegunToPlay = false;
  #contributions: Contribution[] | undefined = [];

  add(contribution: Contribution): void {
    if (this.#contributions && this.#contributions.push(contribution) > MOST_CONTRIBUTIONS)
      this.#contributions = undefined;
  }

  /** The audio of the requests that are over. With no synthesiser, the model itself speaks. */
  get generatedMs(): number | undefined {
    const ttses = this.#ofKind("tts");
    return total(ttses.length > 0 ? ttses : this.#ofKind("llm"), "audioMs");
  }

  #ofKind(kind: StageKind): Contribution[] {
    return this.#contributions?.filter((part) => part.kind === kind) ?? [];
  }

  recordOn(turn: Span, heardMs: number | undefined): void {
    const [llms, ttses, generatedMs] = [this.#ofKind("llm"), this.#ofKind("tts"), this.generatedMs];
    this.#contributions = undefined;
    setIfKnown(turn, ATTRIBUTE.starvedMs, this.starvation.totalMs);
    setIfKnown(turn, ATTRIBUTE.generatedMs, generatedMs);
    if (heardMs === undefined) return;
    setIfKnown(turn, ATTRIBUTE.heardMs, Math.min(heardMs, generatedMs ?? Infinity));
    if (generatedMs !== undefined) setIfKnown(turn, ATTRIBUTE.unheardMs, Math.max(0, generatedMs - heardMs));
    if (heardMs === 0) setIfKnown(turn, ATTRIBUTE.unheardTokens, total(llms, "outputTokens"));
    if (heardMs === 0 || generatedMs !== undefined)
      setIfKnown(turn, ATTRIBUTE.unheardCharacters, unheardCharacters(ttses, heardMs));
  }
}

/** Unknown if a request gave output without saying how much. */
function total(parts: Contribution[], figure: keyof Usage): number | undefined {
  let sum: number | undefined;
  for (const { usage, gaveOutput } of parts) {
    if (usage[figure] !== undefined) sum = (sum ?? 0) + usage[figure];
    else if (gaveOutput) return undefined;
  }
  return sum;
}

/** Only requests of which nothing was heard count: where in a sentence the audio was cut is not known. */
function unheardCharacters(ttses: Contribution[], heardMs: number): number | undefined {
  let [characters, startsAtMs] = [0, 0];
  for (const { usage, gaveOutput, wasDiscarded } of ttses) {
    if (usage.characters === undefined) return undefined;
    if (wasDiscarded || !gaveOutput || startsAtMs >= heardMs) characters += usage.characters;
    if (!wasDiscarded) startsAtMs += usage.audioMs ?? 0;
  }
  return ttses.length > 0 ? characters : undefined;
}
