import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Session } from "chdb";
import { afterEach, expect, it } from "vitest";
import { cleanUp, FREE_PORTS, scratchFolder, start, turnscope } from "../testing/command";
import { fixture, readJson } from "../testing/fixtures";

afterEach(cleanUp);

it("runs each role in its own process over ClickHouse's HTTP interface, and rides out its absence", async () => {
  // Embedded ClickHouse behind the part of that interface which the client uses.
  const session = new Session(scratchFolder());
  let isDown = false;
  let latest = Promise.resolve();
  const front = createServer(async (request, response) => {
    const statement = `${new URL(request.url, "http://localhost").searchParams.get("query") ?? ""}\n${await text(request)}`;
    latest = latest
      .then(() => (isDown ? Promise.reject(new Error("down")) : session.queryAsync(statement)))
      .then(
        (result) => response.end(Buffer.from(result.bytes())),
        (error) => response.writeHead(500).end(error.message),
      );
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  const withRole = (role) =>
    start(["serve", ...FREE_PORTS, "--role", role, "--clickhouse-url", `http://127.0.0.1:${front.address().port}`]);
  const processes = [await withRole("receiver"), await withRole("builder"), await withRole("api")];
  const [receiver, , api] = processes;
  const sample = fixture("kit/conversation.otlp.json");

  isDown = true;
  expect([(await receiver.postFile(sample)).status, (await fetch(`${api.url}/readyz`)).status]).toEqual([503, 503]);
  expect((await api.get("summary")).error.code).toBe("storage_unavailable");
  isDown = false;
  expect([(await receiver.postFile(sample)).status, (await api.postFile(sample)).status]).toEqual([200, 404]);
  await expect.poll(() => api.get("summary")).toEqual(readJson(fixture("kit/expected.json")).summary);
  await expect
    .poll(async () => (await api.get("status")).problems)
    .toMatchObject([{ reason: "storage_failed", times: 1 }]);
  expect((await turnscope("rebuild", "--url", api.url)).stderr).toContain("builder role");

  expect(await Promise.all(processes.map((server) => server.stop()))).toEqual([0, 0, 0]);
  front.close();
  await latest;
  session.close();
});
