import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder } from "../testing/command";
import { Tape } from "./callers/tape";
import { serveAgent } from "./server";
import { TapeShelf } from "./simulation/tape-shelf";

afterAll(cleanUp);

/** The caller says one sample, so the file is a header and four bytes. */
function scriptOf(sample: number) {
  const tape = new Tape(0);
  tape.caller.add(Int16Array.of(sample), 0);
  return tape.script();
}

it("keeps the latest tapes that fit, and renders each as its own file", () => {
  const shelf = new TapeShelf(2);
  for (const sample of [1, 2, 3]) shelf.keep(`call-${sample}`, scriptOf(sample));
  const audioOf = (id: string) => shelf.find(id)?.subarray(44).join(" ");
  expect(["call-1", "call-2", "call-3", "call-2"].map(audioOf)).toEqual([undefined, "2 0 0 0", "3 0 0 0", "2 0 0 0"]);
});

it("serves a recording whole or by range", async () => {
  const recording = (id: string) => (id === "old" ? undefined : new TextEncoder().encode("0123456789"));
  const server = await serveAgent(0, scratchFolder(), { recording });
  const get = async (id, range = "") => {
    const response = await fetch(`${server.url}/recordings/${id}.wav`, { headers: range ? { range } : {} });
    return [response.status, response.headers.get("content-range"), await response.text()];
  };
  try {
    expect((await get("old"))[0]).toBe(404);
    expect(await get("call-a-1")).toEqual([200, null, "0123456789"]);
    expect(await get("call-a-2", "bytes=2-4")).toEqual([206, "bytes 2-4/10", "234"]);
    expect(await get("call-a-2", "bytes=7-")).toEqual([206, "bytes 7-9/10", "789"]);
    expect(await get("call-a-2", "bytes=8-99")).toEqual([206, "bytes 8-9/10", "89"]);
    expect(await get("call-a-2", "bytes=-2")).toEqual([206, "bytes 8-9/10", "89"]);
    expect(await get("call-a-2", "bytes=10-")).toEqual([416, "bytes */10", ""]);
  } finally {
    await server.close();
  }
});
