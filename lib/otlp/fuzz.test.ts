import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { turnCondition } from "../../db/turns/filter";
import { CAPTURES, fixture, spansOf, turnsFrom } from "../../testing/fixtures";
import { damagedBytes, damagedCall, damagedJson, fuzzing } from "../../testing/mutations";
import { filterFrom, TURN_CONDITION_NAMES } from "../api/filter";
import { LIST_ROUTES } from "../api/list-routes";
import { sum } from "../base/collections";
import { durationBetween, durationMs } from "../base/duration";
import { InputError } from "../base/errors";
import { turnSchema } from "../turns/turn";
import { encodeJson } from "./encode";
import { requestsInFile } from "./file";
import { MetricsRequest } from "./metric-messages";
import { decodeMetricsJson, decodeMetricsProtobuf } from "./metrics";
import { decodeProtobuf } from "./protobuf";
import { decodeJson } from "./request";
import { usableIn } from "./usable";

/** Only an InputError may come out, and the damage must be such that some inputs are read and some refused. */
function fuzz(inputs, read, runs = 300) {
  const outcomes = new Set();
  const property = fc.property(inputs, (input) => {
    try {
      read(input);
      outcomes.add("read");
    } catch (error) {
      if (!(error instanceof InputError) || /\bundefined\b|\[object |call stack/.test(error.message)) throw error;
      outcomes.add("refused");
    }
  });
  fc.assert(property, fuzzing(runs));
  expect(outcomes.size).toBe(2);
}

const json = encodeJson(spansOf("kit").slice(0, 4));
const protobuf = readFileSync(fixture("pipecat/A/002.pb"));
const framed = Buffer.concat([Buffer.alloc(4), protobuf]);
framed.writeUInt32BE(protobuf.length);
const spansInFile = (bytes) => [...requestsInFile(bytes)].flatMap((request) => usableIn(request, 2e12).spans);

it.each([
  ["JSON with other values", damagedJson(json).map((text) => Buffer.from(text)), (body) => decodeJson(body.toString())],
  ["damaged JSON", damagedBytes(Buffer.from(json)), (body) => decodeJson(body.toString())],
  ["damaged protobuf", damagedBytes(protobuf), decodeProtobuf],
])("%s gives the same spans as a request and as a file, or an input error", (_name, bodies, decode) => {
  fuzz(bodies, (body) => {
    const { spans } = usableIn(decode(body), 2e12);
    if (spans.length === 0) return;
    expect(() => spansInFile(body)).not.toThrow();
    expect(JSON.stringify(spansInFile(body))).toBe(JSON.stringify(spans));
  });
});

it.each([
  ["JSON Lines", Buffer.from(`${json}\r\n{"resourceLogs":[]}\n${json}\n`)],
  ["UTF-16", Buffer.from(`\uFEFF[${json}]`, "utf16le")],
  ["length-prefixed protobuf", Buffer.concat([framed, framed])],
])("a damaged file of %s gives spans or an input error", (_name, file) => fuzz(damagedBytes(file), spansInFile, 200));

it("damaged metrics give points or an input error", () => {
  const point = { attributes: [{ key: "k", value: { stringValue: "v" } }], timeUnixNano: "1796115600000000000" };
  const metrics = [
    { name: "a", sum: { aggregationTemporality: 1, dataPoints: [{ ...point, asInt: "3", flags: 0 }] } },
    { name: "b", histogram: { dataPoints: [{ ...point, count: "2", sum: 0.5 }] } },
  ];
  const request = { resourceMetrics: [{ resource: point, scopeMetrics: [{ metrics }] }] };
  const bytes = Buffer.from(MetricsRequest.encode(MetricsRequest.fromObject(request)).finish());
  fuzz(damagedJson(JSON.stringify(request)), (text) => decodeMetricsJson(text, () => true));
  fuzz(damagedBytes(bytes), (body) => decodeMetricsProtobuf(body, () => true));
});

it.each(["kit", "pipecat", "livekit"])("mutated %s spans give valid turns whose stages add up", (source) => {
  const names = source === "kit" ? [source] : CAPTURES.filter((name) => name.startsWith(source));
  const property = fc.property(fc.oneof(...names.map((name) => damagedCall(spansOf(name)))), (spans) => {
    for (const turn of turnsFrom(spans)) {
      turnSchema.parse(turn);
      if (turn.latencyMs !== null) expect(sum(Object.values(turn.stagesMs))).toBe(turn.latencyMs);
      // ClickHouse would refuse half a surrogate pair, and with it every turn in the same insert.
      expect(JSON.stringify(turn)).not.toMatch(/(?<!\\)\\ud[89a-f]/);
    }
  });
  fc.assert(property, fuzzing(60));
});

const damagedText = (...texts) =>
  fc.oneof(fc.constantFrom(...texts), ...texts.map((text) => damagedBytes(Buffer.from(text)).map(String)));

it("a duration is refused, or is a whole number of milliseconds within its bounds", () => {
  const schema = durationBetween("1s", "400d");
  fuzz(damagedText("15s", "1.5 h", "30d", "999999999w", "0ms"), (text) => {
    if (!schema.safeParse(text).success) throw new InputError("refused");
    const ms = durationMs(text);
    expect(Number.isInteger(ms) && ms >= 1000 && ms <= 400 * 86_400_000).toBe(true);
  });
});

it.each(["turns", "conversations"])(
  "a query for %s is refused, or gives a cursor and SQL with no text of the user's",
  (name) => {
    const id = "a".repeat(32);
    const cursors = damagedText(`oldest_1796115600000_${id}-${"b".repeat(16)}`, `worst_-5_${id}`);
    const times = damagedText(
      "2026-12-01T09:00:00Z",
      "2026-02-28",
      "0000-01-01T00:00 01:00",
      "9999-12-31T23:59:59.999999-23:59",
    );
    const value = damagedText("true", "clean", "250", "1e400", "barge_in", "') OR ZZ --");
    const parameter = fc.oneof(
      fc.tuple(fc.constant("cursor"), cursors),
      fc.tuple(fc.constantFrom("from", "to"), times),
      fc.tuple(
        fc.constantFrom(...TURN_CONDITION_NAMES, "limit", "__proto__", "constructor", "ZZ'"),
        fc.oneof(value, fc.tuple(value, value)),
      ),
    );
    fuzz(fc.array(parameter, { minLength: 1, maxLength: 2 }), (parameters) => {
      const { data } = LIST_ROUTES[name].input.safeParse(Object.fromEntries(parameters));
      if (!data) throw new InputError("refused");
      expect(turnCondition(filterFrom(data)).text).not.toContain("ZZ");
      if (data.cursor)
        expect([Number.isSafeInteger(data.cursor.value), /^[0-9a-f-]+$/.test(data.cursor.id)]).toEqual([true, true]);
    });
  },
);
