// A day of 20 turns a minute, against 99% over 30 days. An evaluation at minute T sees the minutes before T.
//
// Minutes 300 and 301 are all slow. That is 2/302 of the day so far, under every limit.
//
// From 420 to 439 all are slow. After k of those minutes:
//   3 days hold (2 + k)/(420 + k), over 1% from k = 3, and 6 hours hold 5/360 then.     Ticket at 423.
//   1 hour holds k/60, over 14.4% from k = 9.                                          Page at 429.
//   6 hours come to hold 22/360, over 6%. So the page stays while 30 minutes hold over 0.9 × 6%, or 1.62 slow minutes.
//   They hold 470 - T of them, so all is well from 469.                                Resolved 5 minutes on, at 474.
//
// From 900 to 1019, one turn a minute is slow: 5%, which is under both pages' limits.
//   3 days are over 1% already, and 6 hours hold k/7,200, over 1% from k = 73.         Ticket at 973.
//   It stays while 6 hours hold over 0.9%, or 64.8 turns. They hold 1380 - T, so all is well from 1316.
//                                                                                      Resolved at 1321.
import { afterAll, beforeAll, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { alerting, latencySlo, MINUTE, minuteOfTime } from "../../testing/alerting";
import { cleanUp, scratchFolder } from "../../testing/command";
import { ORIGIN_MS } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { backfillIncidents } from "./backfill";

const EXPECTED = [
  ["page", 423, 429, 474],
  ["ticket", 973, null, 1321],
];
const timesOf = (incidents) =>
  incidents.map((one) => [one.severity, ...[one.openedAt, one.escalatedAt, one.resolvedAt].map(minuteOfTime)]);

function turnsOf(minute) {
  const isBadRelease = minute >= 420 && minute < 440;
  return Array.from({ length: 20 }, (_, number) => {
    const isFar = minute >= 900 && minute < 1020 && number === 0;
    const isSlow = isBadRelease || isFar || minute === 300 || minute === 301;
    const dimensions = { service: "support", version: isBadRelease ? "2.0" : "1.0", region: isFar ? "ap" : "eu" };
    return madeUpTurn(`${minute}-${number % 5}`, minute * MINUTE + number * 3000, isSlow ? 1500 : 400, dimensions);
  });
}

let db, run;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  run = alerting(db, {
    slos: [latencySlo({ filter: { service: "support" } }), latencySlo({ name: "aim", goal: true })],
  });
  // Each hour, and every minute around each turning point. The backfill below goes through all 1,440.
  const turningPoints = [302, 423, 429, 469, 474, 973, 1316, 1321];
  let unsent = [];
  for (let minute = 1; minute <= 1440; minute += 1) {
    unsent.push(...turnsOf(minute - 1));
    if (minute % 60 !== 0 && !turningPoints.some((point) => Math.abs(minute - point) <= 1)) continue;
    await storeTurns(db, unsent);
    unsent = [];
    await run.evaluate(minute);
  }
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("opens, escalates and resolves at the expected minutes", async () => {
  expect(timesOf(await run.incidents())).toEqual(EXPECTED);
  expect((await run.told()).map(({ event, severity, at }) => [event, severity, minuteOfTime(at)])).toEqual([
    ["opened", "ticket", 423],
    ["escalated", "page", 429],
    ["resolved", "page", 474],
    ["opened", "ticket", 973],
    ["resolved", "ticket", 1321],
  ]);
});

it("tells the figures, the cause and where to look", async () => {
  const told = await run.told();
  const [, page, , ticket] = told;
  expect(page.figures).toContainEqual({ label: "Bad turns in the last hour", value: "180 of 1,200 turns (15.0%)" });
  expect(page.figures).toContainEqual({ label: "Burn rates", value: "15× and 100×, against a limit of 14.4×" });
  expect(page.cause).toMatchObject({ stage: "llm", dimension: { name: "version", value: "2.0" } });
  expect(ticket.cause).toMatchObject({ stage: "llm", dimension: { name: "region", value: "ap" } });
  const link = new URL(page.dashboardUrl);
  expect(link.origin + link.pathname).toBe("https://scope.example/");
  expect(link.searchParams.get("service")).toBe("support");
  expect(["from", "to"].map((end) => minuteOfTime(link.searchParams.get(end)))).toEqual([369, 444]);
  expect(page.exampleUrls).toEqual(
    Array(3).fill(expect.stringMatching(/^https:\/\/scope.example\/turn\/\?id=\w+-\w+$/)),
  );
});

it("finds the same incidents afterwards, once, and tells nobody", async () => {
  const live = await run.incidents();
  for (const table of ["incidents", "outbox"]) await db.build.command(raw(`TRUNCATE TABLE ${table}`));
  for (const hours of [0, 1])
    await backfillIncidents(
      { db: db.read, settings: run.settings },
      { fromMs: ORIGIN_MS + hours * 60 * MINUTE, toMs: ORIGIN_MS + 1440 * MINUTE },
    );
  expect(await run.incidents()).toMatchObject(
    live.map((one) => ({ ...one, cause: { dimension: one.cause.dimension } })),
  );
  expect(await run.told()).toEqual([]);
});
