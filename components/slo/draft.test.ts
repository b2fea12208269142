import { expect, it } from "vitest";
import { sloSchema } from "../../lib/slo/slo";
import { blankDraft, draftOf, measureOf, suggestedName } from "./draft";

const typed = (fields) => measureOf({ ...blankDraft({}), ...fields });

it.each([
  ["1,200", "99.9", 1200, 0.999],
  [" 800 ms", "99,5 %", 800, 0.995],
  ["0", "57", 0, 0.57],
])("reads a threshold of %j and an objective of %j", (threshold, percent, thresholdMs, objective) => {
  expect(typed({ threshold, percent }).measure).toMatchObject({ indicator: { thresholdMs }, objective });
});

it.each(["", "0.8", "1,2", "2 s", "-5"])("does not guess at a threshold of %j", (threshold) => {
  expect(typed({ threshold }).mistake).toContain("whole number of milliseconds");
});

it.each(["", "100", "0", "ninety"])("refuses an objective of %j", (percent) => {
  expect(typed({ percent }).mistake).toContain("percentage above 0 and below 100");
});

it.each([{ type: "stage", stage: "tts", thresholdMs: 150 }, { type: "errors" }])("keeps %j as it was", (indicator) => {
  const measure = { indicator, objective: 0.9995, window: "36h", filter: { region: ["eu", "us"] } };
  expect(measureOf(draftOf(sloSchema.parse({ name: "a", ...measure })))).toEqual({ measure });
});

it("suggests a name that is free", () => {
  expect(suggestedName(blankDraft({ service: ["support"] }), ["support-latency"])).toBe("support-latency-2");
});
