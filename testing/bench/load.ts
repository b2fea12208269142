// Many calls at once, as OTLP protobuf. Spans are encoded once and then only stamped, since the load shares the cores.
import { randomBytes } from "node:crypto";
import protobuf from "protobufjs";
import { groupBy, sum } from "../../lib/base/collections";
import { encodeJson } from "../../lib/otlp/encode";
import { ExportRequest } from "../../lib/otlp/messages";
import type { Span } from "../../lib/spans/span";

/** An OpenTelemetry SDK's default. */
const SPANS_PER_REQUEST = 512;
/** How often the manual's snippets export. */
export const TICK_MS = 500;
const CONVERSATION_KEYS = ["gen_ai.conversation.id", "conversation.id"];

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
  /** The agent process that hosts it. */
  process: number;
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
const field = (number: number, content: Uint8Array): Buffer => Buffer.concat([headOf(number, content.length), content]);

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
      const bytes = field(2, encoded("Span", { ...fields, traceId, spanId, parentSpanId }));
      const key = `${String(span.resource["service.name"])} ${span.scope}`;
      const sender = senders.get(key) ?? {
        resource: field(1, encoded("Resource", plain.resource)),
        scope: field(1, encoded("Scope", scope)),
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
      const name = CONVERSATION_KEYS.map((key) => span.attributes[key]).find(Boolean);
      return {
        sender,
        bytes,
        tick: Math.ceil((span.endUs - startUs) / pace / 1000 / TICK_MS),
        idsAt: ids.filter((id) => id.length > 0).map((id) => [bytes.indexOf(id), id.length]),
        timesAt,
        nameAt: typeof name === "string" && name.length >= 8 ? bytes.indexOf(name) + name.length - 8 : -1,
      };
    });
}

/** Copies a span into a request, under its call's ids and times. */
function stamp(into: Buffer, start: number, { pattern, call }: Due): void {
  const { bytes, idsAt, timesAt, nameAt } = pattern;
  into.set(bytes, start);
  for (const [offset, length] of idsAt)
    for (let at = 0; at < length; at += 4)
      into.writeInt32LE(bytes.readInt32LE(offset + at) ^ call.mask.readInt32LE(at), start + offset + at);
  for (const [offset, afterStartNs] of timesAt) into.writeBigUInt64LE(call.startNs + afterStartNs, start + offset);
  if (nameAt >= 0) into.write(call.name, start + nameAt, "latin1");
}

export interface Request {
  body: Buffer;
  spans: number;
}

interface Due {
  pattern: Pattern;
  call: Call;
}

const headOf = (number: number, length: number): Uint8Array =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .uint32(length)
    .finish();

function requestOf(batch: Due[]): Request {
  const groups = [...groupBy(batch, ({ pattern }) => pattern.sender)].map(([{ resource, scope }, spans]) => {
    const spanBytes = sum(spans.map(({ pattern }) => pattern.bytes.length));
    const inner = Buffer.concat([resource, headOf(2, scope.length + spanBytes), scope]);
    return { head: Buffer.concat([headOf(1, inner.length + spanBytes), inner]), spans, spanBytes };
  });
  const body = Buffer.allocUnsafe(sum(groups.map(({ head, spanBytes }) => head.length + spanBytes)));
  let offset = 0;
  for (const { head, spans } of groups) {
    offset += head.copy(body, offset);
    for (const due of spans) {
      stamp(body, offset, due);
      offset += due.pattern.bytes.length;
    }
  }
  return { body, spans: batch.length };
}

const requestsFor = (due: Due[], spansPerRequest: number): Request[] =>
  [...groupBy(due, ({ call }) => call.process).values()].flatMap((spans) =>
    Array.from({ length: Math.ceil(spans.length / spansPerRequest) }, () =>
      requestOf(spans.splice(0, spansPerRequest)),
    ),
  );

/**
 * Keeps a number of calls going, each a recorded one under new ids and times. A `pace` of 0.5 takes twice as long over each.
 * The first ones are joined midway, within `rampMs`, so that calls end at the steady rate from the start.
 */
export class Load {
  readonly #recorded: Pattern[][];
  /** Each call, under the tick at which it next sends. */
  readonly #byTick = new Map<number, Call[]>();
  #tick = 0;
  #started = 0;

  constructor(
    recorded: Span[][],
    calls: number,
    private readonly startMs: number,
    { pace = 1, processes = 1, rampMs = 0 } = {},
  ) {
    const senders = new Map<string, Pattern["sender"]>();
    this.#recorded = recorded.map((spans) => patternsOf(spans, senders, pace));
    for (let line = 0; line < calls; line++) {
      const lastTick = this.#recorded[line % this.#recorded.length]?.at(-1)?.tick ?? 0;
      const joinTick = Math.floor((((line * 7919) % calls) / calls) * (rampMs / TICK_MS));
      const call = this.#newCall(joinTick - Math.floor((line / calls) * lastTick), line % processes);
      call.sent = call.patterns.findIndex(({ tick }) => call.startTick + tick >= joinTick);
      this.#schedule(call);
    }
  }

  /** On the calls' own clock. */
  get elapsedMs(): number {
    return this.#tick * TICK_MS;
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
    for (const call of this.#byTick.get(this.#tick) ?? []) {
      let pattern = call.patterns[call.sent];
      for (; pattern && call.startTick + pattern.tick <= this.#tick; pattern = call.patterns[++call.sent])
        due.push({ pattern, call });
      this.#schedule(pattern ? call : this.#newCall(this.#tick, call.process));
    }
    this.#byTick.delete(this.#tick);
  }

  #schedule(call: Call): void {
    const tick = Math.max(call.startTick + (call.patterns[call.sent]?.tick ?? 0), this.#tick + 1);
    const calls = this.#byTick.get(tick) ?? [];
    calls.push(call);
    this.#byTick.set(tick, calls);
  }

  #newCall(startTick: number, process: number): Call {
    const mask = randomBytes(20);
    return {
      patterns: this.#recorded[this.#started++ % this.#recorded.length] ?? [],
      process,
      sent: 0,
      startTick,
      startNs: BigInt((this.startMs + startTick * TICK_MS) * 1000 - Math.floor(Math.random() * TICK_MS * 1000)) * 1000n,
      mask,
      name: mask.toString("hex", 16),
    };
  }
}
