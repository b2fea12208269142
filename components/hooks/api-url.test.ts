import { expect, it } from "vitest";
import { apiUrl } from "./use-api";

it("fills whichever parameter a path names, and keeps it out of the query", () => {
  expect(apiUrl("testChannel", { name: "on/call $&" })).toBe("/api/v1/channels/on%2Fcall%20%24%26/test?");
  expect(apiUrl("badTurns", { id: "a", name: ["b", "c"] })).toBe("/api/v1/slos/a/turns?name=b&name=c");
});
