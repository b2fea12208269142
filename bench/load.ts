// Many calls at once, as OTLP protobuf. Spans are encoded once and then only stamped, since the load shares the cores.
import { randomBytes } from "node:crypto";
import protobuf from "protobufjs";
import { groupBy } from "../lib/collections";
import { encodeJson } from "../lib/otlp/encode";
import { ExportRequest } from "../lib/otlp/messages";
import type { Span } from "../lib/span";

/** An OpenTelemetry SDK's default. */
const SPANS_PER_REQUEST = 512;
export const TICK_MS = 250;
/** The first calls start spread over this time. */
const RAMP_MS = 20_000;

interface Pattern {
  /** The start of its ResourceSpans and of its ScopeSpans. */
  sender: { resource: Uint8Array; scope: Uint8Array };
  bytes: Buffer;
  /** When it ends, and so is sent, in ticks from the call's start. */
  tick: number;
  idsAt: [offset: number, length: number][];
  timesAt: [offset: number, afterStartNs: bigint][];
  nameAt: number;
}

interface Call {
  patterns: Pattern[];
  sent: number;
  startTick: number;
  startNs: bigint;
  mask: Buffer;
  name: string;
}

interface Plain {
  resource: object;
  scopeSpans: [{ scope: object; spans: [object] }];
}

const encoded = (type: string, message: object): Uint8Array => {
  const of = ExportRequest.lookupType(type);
  return of.encode(of.fromObject(message)).finish();
};
const field = (number: number, parts: Uint8Array[]): Uint8Array =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(Buffer.concat(parts))
    .finish();

function patternsOf(spans: Span[], senders: Map<string, Pattern["sender"]>, pace: number): Pattern[] {
  const startUs = Math.min(...spans.map((span) => span.startUs));
  return spans
    .toSorted((a, b) => a.endUs - b.endUs)
    .map((span) => {
      const [plain] = (JSON.parse(encodeJson([span])) as { resourceSpans: [Plain] }).resourceSpans;
      const ids = [span.traceId, span.spanId, span.parentId ?? ""].map((id) => Buffer.from(id, "hex"));
      const [traceId, spanId, parentSpanId] = ids;
      const [
        {
          scope,
          spans: [fields],
        },
      ] = plain.scopeSpans;
      const bytes = Buffer.from(field(2, [encoded("Span", { ...fields, traceId, spanId, parentSpanId })]));
      const key = `${String(span.resource["service.name"])} ${span.scope}`;
      const sender = senders.get(key) ?? {
        resource: field(1, [encoded("Resource", plain.resource)]),
        scope: field(1, [encoded("Scope", scope)]),
      };
      senders.set(key, sender);
      let from = 0;
      const timesAt = [span.startUs, span.endUs, ...span.events.map((event) => event.timeUs)].map(
        (us): [number, bigint] => {
          const time = Buffer.alloc(8);
          time.writeBigUInt64LE(BigInt(us) * 1000n);
          from = bytes.indexOf(time, from) + 8;
          return [from - 8, BigInt(Math.round((us - startUs) / pace)) * 1000n];
        },
      );
      const name = span.attributes["gen_ai.conversation.id"];
      return {
        sender,
        bytes,
        tick: Math.ceil((span.endUs - startUs) / pace / 1000 / TICK_MS),
        idsAt: ids.filter((id) => id.length > 0).map((id) => [bytes.indexOf(id), id.length]),
        timesAt,
        nameAt: typeof name === "string" ? bytes.indexOf(name) + name.length - 8 : -1,
      };
    });
}

function stamped({ bytes, idsAt, timesAt, nameAt }: Pattern, { mask, startNs, name }: Call): Buffer {
  const copy = Buffer.from(bytes);
  for (const [offset, length] of idsAt)
    for (let at = 0; at < length; at += 4)
      copy.writeInt32LE(copy.readInt32LE(offset + at) ^ mask.readInt32LE(at), offset + at);
  for (const [offset, afterStartNs] of timesAt) copy.writeBigUInt64LE(startNs + afterStartNs, offset);
  if (nameAt >= 0) copy.write(name, nameAt, "latin1");
  return copy;
}

export interface Request {
  body: Buffer;
  spans: number;
}

interface Due {
  sender: Pattern["sender"];
  bytes: Buffer;
}

function requestsFor(due: Due[], spansPerRequest: number): Request[] {
  return [...groupBy(due, ({ sender }) => sender)].flatMap(([{ resource, scope }, spans]) =>
    Array.from({ length: Math.ceil(spans.length / spansPerRequest) }, () => {
      const batch = spans.splice(0, spansPerRequest).map(({ bytes }) => bytes);
      return { body: Buffer.from(field(1, [resource, field(2, [scope, ...batch])])), spans: batch.length };
    }),
  );
}

/** Keeps a number of calls going, each a recorded one under new ids and times. A `pace` of 0.5 takes twice as long over each. */
export class Load {
  readonly #recorded: Pattern[][];
  readonly #calls: Call[];
  #tick = 0;
  #started = 0;

  constructor(
    recorded: Span[][],
    calls: number,
    private readonly startMs: number,
    { pace = 1 } = {},
  ) {
    const senders = new Map<string, Pattern["sender"]>();
    this.#recorded = recorded.map((spans) => patternsOf(spans, senders, pace));
    this.#calls = Array.from({ length: calls }, (_, line) =>
      this.#newCall(Math.floor((line / calls) * (RAMP_MS / pace / TICK_MS))),
    );
  }

  /** The requests for the spans that end in the next tick, or in as many as it takes to gather some number. */
  next(spansPerRequest = SPANS_PER_REQUEST, leastSpans = 0): Request[] {
    const due: Due[] = [];
    do this.#advance(due);
    while (due.length < leastSpans);
    return requestsFor(due, spansPerRequest);
  }

  #advance(due: Due[]): void {
    this.#tick++;
    this.#calls.forEach((call, line) => {
      for (
        let next = call.patterns[call.sent];
        next && call.startTick + next.tick <= this.#tick;
        next = call.patterns[++call.sent]
      )
        due.push({ sender: next.sender, bytes: stamped(next, call) });
      if (call.sent === call.patterns.length) this.#calls[line] = this.#newCall(this.#tick);
    });
  }

  #newCall(startTick: number): Call {
    const mask = randomBytes(20);
    return {
      patterns: this.#recorded[this.#started++ % this.#recorded.length] ?? [],
      sent: 0,
      startTick,
      startNs: BigInt((this.startMs + startTick * TICK_MS) * 1000 - Math.floor(Math.random() * TICK_MS * 1000)) * 1000n,
      mask,
      name: mask.toString("hex", 16),
    };
  }
}
