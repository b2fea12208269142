// Ten times the call length, the batch size and the number of dimension values, each on a server of its own.
import { randomBytes } from "node:crypto";
import { sum } from "../../lib/base/collections";
import type { Span } from "../../lib/spans/span";
import { serve } from "../command";
import { repeated } from "../fixtures";
import { Load } from "./load";
import { deliver, result, usageOf, whole } from "./stage";

const SPANS = 100_000;
const USUAL = { rounds: 2, batch: 512, customers: 100 };

function callsOf(source: string, rounds: number, customers: number): Span[][] {
  const spans = repeated(source, rounds);
  return Array.from({ length: customers }, () => {
    const tag = { "voice.tag.customer": randomBytes(6).toString("hex") };
    return spans.map((span) =>
      span.name === "voice.turn" ? { ...span, attributes: { ...span.attributes, ...tag } } : span,
    );
  });
}

/** The same number of spans each time, so equal costs mean that nothing grows faster than the input. */
async function costOf(source: string, { rounds, batch, customers }: typeof USUAL): Promise<string> {
  const recorded = callsOf(source, rounds, source === "kit" ? customers : 1);
  const server = await serve();
  const load = new Load(recorded, Math.ceil(SPANS / (recorded[0]?.length ?? 1) / 2), Date.now() - 86_400_000);
  const before = usageOf(server.pid);
  let spans = 0;
  while (spans < SPANS) {
    const requests = load.next(batch, batch);
    spans += sum(requests.map((request) => request.spans));
    for (const request of requests) await deliver(server.url, request);
  }
  await server.built();
  for (const route of ["overview", "dimensions"]) await server.get(route);
  const { cpuMs, megabytes } = usageOf(server.pid);
  await server.stop();
  return `${whole(((cpuMs - before.cpuMs) * 1000) / spans)} µs of CPU a span, ${whole(megabytes)} MB`;
}

export async function growth(): Promise<void> {
  result("The kit, as usual", await costOf("kit", USUAL));
  result("Ten times the call length", await costOf("kit", { ...USUAL, rounds: USUAL.rounds * 10 }));
  result("Ten times the batch size", await costOf("kit", { ...USUAL, batch: USUAL.batch * 10 }));
  result("Ten times the dimension values", await costOf("kit", { ...USUAL, customers: USUAL.customers * 10 }));
  for (const source of ["pipecat/A", "livekit/A"]) {
    result(`${source}, as usual`, await costOf(source, USUAL));
    result("Ten times the call length", await costOf(source, { ...USUAL, rounds: USUAL.rounds * 10 }));
  }
}
