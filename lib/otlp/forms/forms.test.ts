import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { CAPTURES, fixture, spansOf, turnsFrom } from "../../../testing/fixtures";
import { asConsoleOutput, asGrafanaDownload, asJaeger } from "../../../testing/saved-forms";
import { requestsInFile } from "../file";

const requests = (text) => [...requestsInFile(Buffer.from(text))];
const read = (text) => requests(text).flatMap((request) => request.spans);
const rejected = (text) => requests(text).flatMap((request) => request.rejected);
const saved = (name) => readFileSync(fixture("saved-forms", name), "utf8");
const control = saved("control.otlp.json");

it.each(["tempo-v2.json", "jaeger-v3.json", "jaeger-ui.json", "finchvox.jsonl"])(
  "gives the turns of the same call's OTLP from %s",
  (name) => {
    const turns = turnsFrom(read(saved(name)));
    expect(turns).toEqual(turnsFrom(read(control)));
    expect(turns.find((turn) => turn.initiator === "user").latencyMs).toBe(1054);
  },
);

describe.each([
  ["Jaeger", asJaeger],
  ["Grafana's download", asGrafanaDownload],
  ["console output", asConsoleOutput],
])("%s", (_form, write) => {
  it.each(["kit", "engine-queue/livekit-python", ...CAPTURES])("keeps the turns of %s", (name) => {
    const spans = spansOf(name);
    expect(turnsFrom(read(write(spans)))).toEqual(turnsFrom(spans));
  });

  it("keeps an end that comes before the start", () => {
    const [span] = read(control);
    const [copy] = read(write([{ ...span, endUs: span.startUs - 1_500_000 }]));
    expect((copy.endUs - copy.startUs) / 1000).toBeCloseTo(-1500, 1);
  });
});

describe("Jaeger", () => {
  const reply = JSON.parse(saved("jaeger-ui.json"));
  const [trace] = reply.data;

  it("is read as a bare trace or a list of them", () => {
    expect(read(JSON.stringify(trace))).toEqual(read(saved("jaeger-ui.json")));
    expect(read(JSON.stringify([trace]))).toEqual(read(saved("jaeger-ui.json")));
  });

  it("pads short ids, takes no link for a parent, and reads values that a store kept as text", () => {
    const span = {
      ...trace.spans[0],
      traceID: "abc",
      references: [
        { refType: "FOLLOWS_FROM", traceID: "abc", spanID: "1" },
        { refType: "CHILD_OF", traceID: "def", spanID: "2" },
        { refType: "CHILD_OF", traceID: "abc", spanID: "3" },
      ],
      tags: [
        { key: "metrics.ttfb", type: "float64", value: "0.25" },
        { key: "error", type: "bool", value: "true" },
        { key: "otel.library.name", type: "string", value: "pipecat" },
      ],
    };
    expect(read(JSON.stringify({ ...trace, spans: [span] }))).toMatchObject([
      {
        traceId: "abc".padStart(32, "0"),
        parentId: "3".padStart(16, "0"),
        scope: "pipecat",
        failed: true,
        attributes: { "metrics.ttfb": 0.25 },
      },
    ]);
  });

  it("takes a moved end from the warning in its OTLP", () => {
    const { result } = JSON.parse(saved("jaeger-v3.json"));
    const stringValue = "Original end timestamp: 2026-12-25 08:32:50.5 +0000 UTC, adjusted to: 2026-12-25";
    const warnings = { key: "@jaeger@warnings", value: { arrayValue: { values: [{ stringValue }] } } };
    result.resourceSpans[0].scopeSpans[0].spans[0].attributes.push(warnings);
    expect(read(JSON.stringify({ result }))[0].endUs).toBe(Date.UTC(2026, 11, 25, 8, 32, 50, 500) * 1000);
  });

  it("passes on its error", () => {
    expect(() => read('{"data":null,"errors":[{"code":404,"msg":"trace not found"}]}')).toThrow("trace not found");
  });
});

it("says when Tempo left spans out", () => {
  const partial = JSON.stringify({ ...JSON.parse(saved("tempo-v2.json")), status: "PARTIAL" });
  expect(requests(partial)[0].notice).toContain("only a part of this trace");
});

describe("the output of Python's console exporter", () => {
  const output = saved("python-console.json");
  const lines = output.trimEnd().split("\n");
  const objects = JSON.parse(`[${output.replaceAll("}\n{", "},{")}]`);
  const noise = [
    "2026-01-02 03:04:05.678 | DEBUG    | pipecat.services.llm:_stream:1 - context [{'role': 'user'",
    '{"message": "registered worker", "level": "INFO"}',
    '  File "agent.py", line 3, in main',
    "    raise TimeoutError",
    "[INFO] {unbalanced",
    "\x1b[32mready\x1b[0m",
    "",
  ];
  const prefixed = (prefixOf) => lines.map((line, at) => prefixOf(at) + line).join("\n");

  it("gives the latencies that the call had", () => {
    const turns = turnsFrom(read(output)).filter((turn) => turn.initiator === "user");
    expect(turns).toHaveLength(2);
    [1179, 1103].forEach((truth, at) => expect(Math.abs(turns[at].latencyMs - truth)).toBeLessThan(100));
  });

  it.each([
    ["log lines between all of its own", lines.flatMap((line, at) => [noise[at % noise.length], line]).join("\r\n")],
    ["carriage returns alone", `ready\r${lines.join("\r")}`],
    ["a coloured first line", `${noise[5]}\n${output}`],
    ["Compose's prefix", prefixed(() => "\x1b[36magent-1  | \x1b[0m")],
    ["timestamps", prefixed((at) => `2026-01-02T03:04:05.${at}Z `)],
    ["journalctl's prefix", prefixed((at) => `Jan 02 03:04:${10 + (at % 50)} host python[812]: `)],
    ["a span on each line", objects.map((span) => `INFO ${JSON.stringify(span)}`).join("\n")],
    ["a list round it", JSON.stringify(objects, null, 2)],
    ["a NaN", output.replace('"is_final": true,', '"is_final": true,\n        "score": NaN,')],
    ["other JSON that has a name", `{\n    "name": "agent",\n    "port": 1\n}\n${output}`],
  ])("is read with %s", (_name, text) => {
    expect(read(text)).toEqual(read(output));
    expect(rejected(text)).toEqual([]);
  });

  it("names the line of a fault", () => {
    const broken = lines.toSpliced(5, 0, "INFO ready", "INFO ready").with(9, '    "kind": oops,');
    expect(() => read(broken.join("\n"))).toThrow("broken JSON at line 10,");
  });

  it("is read from two containers that write at once", () => {
    const text = lines.map((line) => `agent-1  | ${line}\nagent-2  | ${line}`).join("\n");
    expect(read(text)).toEqual(read(output).flatMap((span) => [span, span]));
  });

  it.each([
    ["starts", lines.slice(3).join("\n"), 1],
    ["ends", lines.slice(0, -9).join("\n"), 1],
    ["restarts", `${lines.slice(0, 12).join("\n")}\nKilled\n${output}`, 0],
  ])("names the span in which the log %s, and keeps the others", (_name, text, lost) => {
    expect(rejected(text)).toEqual([expect.stringMatching(/^line \d+, a span that is cut short/)]);
    expect(read(text)).toHaveLength(objects.length - lost);
  });
});

const ID = "4b6b0423bf2f681071ad8da0e0bdb737";

it.each([
  ["Zipkin", [[{ traceId: ID, id: "1", localEndpoint: {} }]]],
  ["Langfuse", { trace: { id: ID }, observations: [] }],
  ["Langfuse", { data: [{ traceId: ID, parentObservationId: null }], meta: {} }],
  ["Phoenix", { data: [{ context: { trace_id: ID }, span_kind: "LLM", parent_id: null, start_time: "" }] }],
  ["Phoenix", "name,span_kind,context.span_id\nllm,LLM,1\n"],
  ["Datadog", { data: [{ type: "spans", attributes: { trace_id: "1", span_id: "2", resource_name: "llm" } }] }],
  ["Honeycomb", [{ "trace.trace_id": ID, duration_ms: 3 }]],
  ["search in Tempo", { traces: [{ traceID: ID, rootServiceName: "agent" }] }],
  ["Node's console", `{\n  resource: { attributes: {} },\n  traceId: '${ID}',\n}\n`],
  ["debug exporter", `Span #0\n    Trace ID       : ${ID}\n`],
  ["quoted inside another log", { log: `        "trace_id": "0x${ID}",\n`, stream: "stdout" }],
])("refuses %s by name, and says what to do", (name, content) => {
  const text = typeof content === "string" ? content : JSON.stringify(content);
  expect(() => read(text)).toThrow(new RegExp(`${name}.*does not read.*OTLP`));
});
