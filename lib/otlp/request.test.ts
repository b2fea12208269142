import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fixture, spansOf } from "../../testing/fixtures";
import { InputError } from "../base/errors";
import { encodeJson } from "./encode";
import { ExportRequest } from "./messages";
import { decodeProtobuf } from "./protobuf";
import { decodeJson } from "./request";

const [TRACE, SPAN] = ["7205c8eae8a1cfae3713a66aabb365e3", "00f067aa0ba902b7"];
const GOOD = {
  traceId: TRACE,
  spanId: SPAN,
  name: "a",
  startTimeUnixNano: "1796115600123456789",
  endTimeUnixNano: "1796115601000000000",
};
const requestOf = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const decodeSpan = (change) => decodeJson(JSON.stringify(requestOf({ ...GOOD, ...change })));
const attribute = (value) => ({ attributes: [{ key: "k", value }] });

describe("what senders really send", () => {
  it.each([
    ["upper-case ids", { traceId: TRACE.toUpperCase() }, { traceId: TRACE }],
    ["base64 ids", { traceId: "cgXI6uihz643E6Zqq7Nl4w==", spanId: "APBnqgupArc=" }, { traceId: TRACE, spanId: SPAN }],
    ["an empty parent", { parentSpanId: "" }, { parentId: null }],
    ["an all-zero parent", { parentSpanId: "0000000000000000" }, { parentId: null }],
    ["enum names", { kind: "SPAN_KIND_CLIENT", status: { code: "STATUS_CODE_ERROR" } }, { kind: 3, failed: true }],
    ["enum numbers", { kind: 2, status: { code: 1 } }, { kind: 2, failed: false }],
    ["string times", {}, { startUs: 1796115600123456 }],
    ["numeric times", { startTimeUnixNano: 1796115600001000000 }, { startUs: 1796115600001000 }],
    [
      "times as two halves",
      { startTimeUnixNano: { low: -1, high: 418190750 } },
      { startUs: Number((418190751n * 2n ** 32n - 1n) / 1000n) },
    ],
    ["an end before the start", { endTimeUnixNano: "1796115600123455789" }, { endUs: 1796115600123455 }],
    [
      "event times as strings",
      { events: [{ name: "e", timeUnixNano: "1796115600500000000" }] },
      { events: [{ timeUs: 1796115600500000 }] },
    ],
    ["an integer as a string", attribute({ intValue: "25" }), { attributes: { k: 25 } }],
    ["a negative integer as two halves", attribute({ intValue: { low: -5, high: -1 } }), { attributes: { k: -5 } }],
    ["a double as a string", attribute({ doubleValue: "0.25" }), { attributes: { k: 0.25 } }],
    [
      "a nested map",
      attribute({ kvlistValue: { values: [{ key: "n", value: { boolValue: false } }] } }),
      { attributes: { "k.n": false } },
    ],
    ["half a surrogate pair", { name: "a\ud83d" }, { name: "a\ufffd" }],
    ["unknown fields and nulls", { future: { x: 1 }, events: null, status: null }, { events: [], failed: false }],
    ["the SDK's count of dropped attributes", { droppedAttributesCount: 3 }, { droppedBySender: 3 }],
  ])("%s", (_name, change, want) => {
    expect(decodeSpan(change)).toMatchObject({ spans: [want], rejected: [] });
  });

  it("snake_case keys", () => {
    const span = {
      trace_id: TRACE,
      span_id: SPAN,
      start_time_unix_nano: 2e18,
      end_time_unix_nano: 3e18,
      attributes: [{ key: "k", value: { string_value: "v" } }],
    };
    const { spans } = decodeJson(
      JSON.stringify({ resource_spans: [{ scope_spans: [{ scope: { name: "s" }, spans: [span] }] }] }),
    );
    expect(spans).toMatchObject([{ traceId: TRACE, scope: "s", startUs: 2e15, attributes: { k: "v" } }]);
  });

  it("hex ids that a stock parser read as base64, and text that is not UTF-8", () => {
    const span = { ...GOOD, traceId: Buffer.from(TRACE, "base64"), spanId: Buffer.from(SPAN, "base64"), name: "caf?" };
    const body = Buffer.from(ExportRequest.encode(ExportRequest.fromObject(requestOf(span))).finish());
    body[body.indexOf("caf?") + 3] = 0xff;
    expect(decodeProtobuf(body).spans).toMatchObject([
      { traceId: TRACE, spanId: SPAN, name: expect.stringMatching(/^caf/), startUs: 1796115600123456 },
    ]);
  });

  it("drops NaN, which measures nothing", () => {
    expect(decodeSpan(attribute({ doubleValue: "NaN" })).spans[0].attributes).toEqual({});
  });
});

it.each([
  ["a short trace id", { traceId: "abc123" }, "traceId"],
  ["a span id cut to the length of base64", { spanId: "00f067aa0ba" }, "spanId"],
  ["an all-zero span id", { spanId: "0".repeat(16) }, "spanId"],
  ["times in milliseconds", { startTimeUnixNano: "1796115600123" }, "looks like milliseconds"],
  ["no start", { startTimeUnixNano: undefined }, "nanoseconds"],
  ["a date for a time", { endTimeUnixNano: "2026-12-01" }, "nanoseconds"],
  ["attributes as a map", { attributes: { k: 1 } }, "attributes"],
])("a span with %s is rejected alone, with its place", (_name, change, reason) => {
  const { spans, rejected } = decodeJson(JSON.stringify(requestOf(GOOD, { ...GOOD, ...change })));
  expect(spans).toHaveLength(1);
  expect(rejected).toEqual([expect.stringMatching(new RegExp(`spans\\[1\\]: .*${reason}`))]);
});

it("reads back what it encodes", () => {
  const spans = spansOf("livekit/C");
  expect(decodeJson(encodeJson(spans)).spans).toEqual(spans);
});

it("answers damaged protobuf with spans or an input error, and nothing else", () => {
  const body = readFileSync(fixture("livekit/A/002.pb"));
  const outcomes = new Set();
  const property = fc.property(
    fc.array(fc.tuple(fc.nat(body.length - 1), fc.nat(255)), { minLength: 1, maxLength: 4 }),
    (changes) => {
      const damaged = Buffer.from(body);
      for (const [offset, byte] of changes) damaged[offset] = byte;
      try {
        outcomes.add(decodeProtobuf(damaged).spans.length > 0 ? "spans" : "none");
      } catch (error) {
        expect(error).toBeInstanceOf(InputError);
        outcomes.add("error");
      }
    },
  );
  fc.assert(property, { seed: 4, numRuns: 1000 });
  expect([...outcomes]).toEqual(expect.arrayContaining(["spans", "error"]));
});
