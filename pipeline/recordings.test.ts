import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder } from "../testing/command";
import { serveAgent } from "./server";
import { TapeShelf } from "./simulation/tape-shelf";

afterAll(cleanUp);

it("serves the latest tapes that fit, whole or by range", async () => {
  const shelf = new TapeShelf(25);
  for (const id of ["old", "call-a-1", "call-a-2"]) shelf.keep(id, new TextEncoder().encode("0123456789"));
  const server = await serveAgent(0, scratchFolder(), { recording: shelf.find });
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
