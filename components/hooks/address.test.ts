import { expect, it } from "vitest";
import { narrowed } from "./address";

it.each([
  {
    name: "keeps the tighter minimum",
    view: [["minLatencyMs", ["800"]]],
    asked: { minLatencyMs: 0 },
    want: { minLatencyMs: 800 },
  },
  {
    name: "keeps the tighter maximum",
    view: [["maxLatencyMs", ["800"]]],
    asked: { maxLatencyMs: 250 },
    want: { maxLatencyMs: 250 },
  },
  {
    name: "keeps only the shared values",
    view: [["outcome", ["cut_off"]]],
    asked: { outcome: ["cut_off", "dead_air"] },
    want: { outcome: ["cut_off"] },
  },
  {
    name: "gives no link where no address asks for both",
    view: [["overlap", ["missed"]]],
    asked: { overlap: "barge_in" },
    want: null,
  },
])("a figure's link $name", ({ view, asked, want }) => {
  expect(narrowed(view, asked)).toEqual(want);
});
