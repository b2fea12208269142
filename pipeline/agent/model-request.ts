import type { Clock, Turn } from "@turnscope/kit";
import type { LanguageModel, ModelOutput, Prompt } from "../engines/engine";
import type { CascadeSettings } from "./settings";

/** With a fallback to turn to, the first model gets this long for its first token. */
const FALL_BACK_AFTER_MS = 1200;

/** In sequential mode, holds a stream back until it is complete. */
export function paced<Chunk>(source: AsyncIterable<Chunk>, { isSequential }: CascadeSettings): AsyncIterable<Chunk> {
  return isSequential ? whenComplete(source) : source;
}

async function* whenComplete<Chunk>(source: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
  const chunks: Chunk[] = [];
  for await (const chunk of source) chunks.push(chunk);
  yield* chunks;
}

/** Asks the model, and then its fallback if the model fails or stays silent. */
export async function* askModel(
  prompt: Prompt,
  { turn, clock, settings, signal }: { turn: Turn; clock: Clock; settings: CascadeSettings; signal: AbortSignal },
): AsyncGenerator<ModelOutput> {
  const { llm, fallbackLlm } = settings.engines;
  const ask = (model: LanguageModel, signal: AbortSignal, fallbackFrom?: string) => {
    const stage = turn.llm({ ...model.about, fallbackFrom, signal });
    return { stage, outputs: stage.stream(paced(model.generate(prompt, { signal, stage }), settings)) };
  };
  if (!fallbackLlm) return yield* ask(llm, signal).outputs;

  const timeout = new AbortController();
  const { stage, outputs } = ask(llm, AbortSignal.any([signal, timeout.signal]));
  const cancelTimeout = clock.after(FALL_BACK_AFTER_MS, () => {
    stage.fail(new DOMException("The model stayed silent", "TimeoutError"));
    timeout.abort();
  });
  const first = await outputs.next().catch(() => undefined);
  cancelTimeout();
  signal.throwIfAborted();
  if (!first || first.done) return yield* ask(fallbackLlm, signal, llm.about.provider).outputs;
  yield first.value;
  yield* outputs;
}
