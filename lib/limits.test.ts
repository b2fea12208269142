import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { ROOT } from "../testing/fixtures";
import { field, nestedMaps, protobufRequest, protobufSpan } from "../testing/otlp-bytes";
import { LIMITS, MIB, pastTraceLimit, stated, withinDimensionLimits, withinTraceLimit } from "./limits";
import { requestsInFile } from "./otlp/file";

const inJson = (depth) => {
  const pair = `${'{"key":"k","value":{"kvlistValue":{"values":['.repeat(depth)}{"key":"k","value":{"intValue":1}}${"]}}}".repeat(depth)}`;
  const span = (id, attributes) =>
    `{"traceId":"${"1".repeat(32)}","spanId":"${id.repeat(16)}","startTimeUnixNano":1e18,"endTimeUnixNano":1e18,"attributes":[${attributes}]}`;
  return Buffer.from(`{"resourceSpans":[{"scopeSpans":[{"spans":[${span("1", pair)},${span("2", "")}]}]}]}`);
};
const inProtobuf = (depth) => protobufRequest([protobufSpan(1, {}, field(9, nestedMaps(depth))), protobufSpan(2)]);

it.each([
  ["JSON", inJson],
  ["protobuf", inProtobuf],
])("reads 16 maps deep in %s, and says so when it leaves out more", (_name, fileOf) => {
  const [whole] = requestsInFile(fileOf(16));
  expect(whole.spans[0].attributes).toEqual({ [`${"k.".repeat(16)}k`]: 1 });
  expect(whole.trimmed).toBeUndefined();
  for (const depth of [17, 30, 2000]) {
    const [{ spans, trimmed }] = requestsInFile(fileOf(depth));
    expect(spans.map(({ attributes }) => attributes)).toEqual([{}, {}]);
    expect(trimmed).toEqual([expect.stringMatching(/spans\[0\]: .* nested over 16 deep/)]);
  }
});

it("cuts a long trace at the same span, however its spans were repeated and split into requests", () => {
  const spans = Array.from({ length: 50_010 }, (_, at) => ({ traceId: "a", spanId: String(at), startUs: at }));
  expect(withinTraceLimit([...spans.slice(0, 50_000), spans[7]])).toHaveLength(50_001);
  const request = [{ traceId: "b", spanId: "1", startUs: 1e9 }, ...spans.slice(0, -1).toReversed()];
  const surplus = pastTraceLimit(request);
  expect([...surplus].map(({ startUs }) => startUs)).toEqual([
    50_008, 50_007, 50_006, 50_005, 50_004, 50_003, 50_002, 50_001,
  ]);
  const stored = [...request.slice(1).filter((span) => !surplus.has(span)), spans.at(-1)];
  for (const trace of [spans, stored]) expect(withinTraceLimit(trace)).toHaveLength(50_000);
});

it("cuts long dimensions between characters, and leaves out tags before anything else", () => {
  const tags = Array.from({ length: 200 }, (_, at) => [`tag.${1000 + at}`, "x".repeat(256)]);
  const warnings = [];
  const limited = (dimensions) => Object.entries(withinDimensionLimits(Object.fromEntries(dimensions), warnings));
  expect(limited(tags.slice(0, 128))).toEqual(tags.slice(0, 128));
  expect(warnings).toEqual([]);
  const [[name, value], ...others] = limited([["version", "😀".repeat(999)], ...tags.toReversed()]);
  expect([name, value.length, value.isWellFormed(), value.at(-1)]).toEqual(["version", 256, true, "…"]);
  expect(others).toEqual(tags.slice(0, 127).toReversed());
  expect(warnings).toHaveLength(2);
});

it("has each limit in the manual, in the same order", () => {
  const page = readFileSync(join(ROOT, "docs/limits.md"), "utf8");
  const documented = [...page.matchAll(/^\|[^|]+\| ([\d,]+(?: MiB)?)/gm)].map(([, limit]) => limit);
  const limits = Object.entries(LIMITS).map(([name, limit]) =>
    /bytes/i.test(name) ? `${limit / MIB} MiB` : stated(limit),
  );
  expect(documented).toEqual(limits);
});
