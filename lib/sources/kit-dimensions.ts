// What the kit's requests say of the engines that served a turn, as dimensions to filter by.
import { ATTRIBUTE, SPAN } from "../../kit/convention";
import { labelAt, type Span } from "../spans/span";

/** Each stage can run on other hardware, so these are named per stage, like `llmModel`. */
const PER_STAGE = Object.entries({ Route: ATTRIBUTE.route, Gpu: ATTRIBUTE.gpu, Quantisation: ATTRIBUTE.quantisation });
const PER_TURN = Object.entries({
  voice: ATTRIBUTE.voice,
  codec: ATTRIBUTE.codec,
  fallbackFrom: ATTRIBUTE.fallbackFrom,
});
const FLAGS = Object.entries({ coldStart: ATTRIBUTE.coldStart, newConnection: ATTRIBUTE.newConnection });
/** Where stages disagree on a dimension of the whole turn, the one nearest to the caller's ear counts. */
const STAGES = ["tts", "llm", "asr"] as const;

export const REQUEST_LABELS = [...PER_STAGE, ...PER_TURN].map(([, key]) => key);

export function requestDimensions(parts: Span[], wasAbandoned: (request: Span) => boolean): Record<string, string> {
  const dimensions: Record<string, string> = {};
  const set = (name: string, value: string | null | undefined): void => {
    if (value) dimensions[name] ??= value;
  };
  for (const stage of STAGES) {
    const requests = parts.filter((part) => part.name === SPAN[stage]);
    // After a fallback, the labels are those of the request that answered.
    const served = requests.find((request) => !wasAbandoned(request)) ?? requests[0];
    if (!served) continue;
    for (const [name, key] of PER_STAGE) set(stage + name, labelAt(served.attributes, key));
    for (const request of [served, ...requests])
      for (const [name, key] of PER_TURN) set(name, labelAt(request.attributes, key));
  }
  for (const [name, key] of FLAGS) {
    const said = parts.map((part) => part.attributes[key]).filter((value) => typeof value === "boolean");
    if (said.length > 0) set(name, String(said.includes(true)));
  }
  return dimensions;
}
