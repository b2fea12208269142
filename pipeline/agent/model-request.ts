import type { Clock, Stage, Turn } from "@turnscope/kit";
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
  const ask = (model: LanguageModel, stage: Stage): AsyncGenerator<ModelOutput, void> =>
    stage.stream(paced(model.generate(prompt, { signal, stage }), settings));
  if (!fallbackLlm) return yield* ask(llm, turn.llm({ ...llm.about, signal }));

  const timeout = new AbortController();
  const request = { signal: AbortSignal.any([signal, timeout.signal]), stage: turn.llm({ ...llm.about, signal }) };
  const cancelTimeout = clock.after(FALL_BACK_AFTER_MS, () => {
    request.stage.fail(new DOMException("The model stayed silent", "TimeoutError"));
    timeout.abort();
  });
  const outputs = request.stage.stream(paced(noting(llm.generate(prompt, request), cancelTimeout), settings));
  const first = await outputs.next().catch(() => undefined);
  cancelTimeout();
  signal.throwIfAborted();
  if (first && !first.done) {
    yield first.value;
    return yield* outputs;
  }
  yield* ask(fallbackLlm, turn.llm({ ...fallbackLlm.about, fallbackFrom: llm.about.provider, signal }));
}

async function* noting<Chunk>(source: AsyncIterable<Chunk>, onChunk: () => void): AsyncGenerator<Chunk> {
  for await (const chunk of source) {
    onChunk();
    yield chunk;
  }
}
