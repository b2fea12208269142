import { pino } from "pino";
import { Registry } from "prom-client";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, it } from "vitest";
import { periodMarkdown, periodTable } from "../../../cli/output/period-text";
import { incidentsIn } from "../../../db/alerts/incidents";
import { backlogs } from "../../../db/alerts/outbox";
import { openDatabase } from "../../../db/clickhouse/database";
import { ROUTES } from "../../../lib/api/routes";
import { recordOf } from "../../../lib/base/collections";
import { DAY_MS, HOUR_MS } from "../../../lib/base/duration";
import { slackReport } from "../../../lib/notify/slack-report";
import { settingsSchema } from "../../../lib/settings";
import { STAGES } from "../../../lib/turns/turn";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../../testing/made-up-turns";
import { startReceiver } from "../../../testing/receiver";
import { Dispatcher } from "../../notify/dispatcher";
import { queueReports } from "../../reports/queue-reports";
import { reportHandlers } from "./handlers";

// The period is 1 December 2026, in which ORIGIN_MS is 09:00.
const RANGE = { from: "2026-12-01", to: "2026-12-02" };
const BASE = "https://scope.example";
const SECRET = `whsec_${Buffer.from("a key for signing the reports").toString("base64")}`;
const ODD = "<!channel> *`a`* [b](c)\u001b[2J";
const BARGE_IN = [{ kind: "barge_in", detectMs: null, stopMs: null, strategy: null }];

/** Forty calls of five turns, spread over a day. Their waits are `waitMs` plus 0 to 39, in a scattered order. */
const plantDay = (service, day, waitMs, more = () => ({})) =>
  Array.from({ length: 200 }, (_, number) => {
    const [call, turn] = [Math.floor(number / 5), number % 5];
    const atMs = day * DAY_MS - 9 * HOUR_MS + number * 420_000;
    return madeUpTurn(
      `${service}-${day}-${call}`,
      atMs,
      waitMs + ((call * 7) % 40),
      { service },
      { outcome: "clean", observes: ["barge_in"], ...more(turn) },
    );
  });
const stageless = { outcome: null, observes: [], stagesMs: { ...recordOf(STAGES, () => null), other: 700 } };
const latencySlo = (name, filter) => ({
  name,
  filter,
  objective: 0.9,
  indicator: { type: "latency", thresholdMs: 937 },
});

/** Ten days later, so that they are in a report of their own. */
function troubles() {
  const unanswered = { noAudio: true, answered: false, outcome: "unanswered", latencyMs: null, waitedMs: 7000 };
  const morning = (turns) => turns.slice(0, 100);
  return [
    ...[9, 10].flatMap((day) => plantDay("mute", day, 500, () => unanswered).slice(0, 10)),
    ...[9, 10].flatMap((day) => morning(plantDay("office", day, 500))),
    ...plantDay("stopped", 9, 500),
    ...morning(plantDay("stopped", 10, 500)),
    ...plantDay("released", 9, 500),
    ...plantDay("released", 10, 500).slice(0, 150),
    ...plantDay("released", 10, 1000).slice(150),
    ...plantDay("released", 11, 1000),
  ];
}

let db, receiver, parts, report;
const ask = (query) => reportHandlers(parts).report(ROUTES.report.input.parse(query));
const of = (name) => report.services.find(({ service }) => service === name);

beforeAll(async () => {
  [db, receiver] = await Promise.all([openDatabase({ directory: scratchFolder() }), startReceiver()]);
  const settings = settingsSchema.parse({
    services: { support: { budget: "cascade" } },
    slos: [latencySlo("support-latency", { service: "support" }), latencySlo("everyone", {})],
    channels: [
      { name: "hook", type: "webhook", url: `${receiver.url}/hook`, secret: SECRET, severity: "ticket" },
      { name: "team", type: "slack", url: `${receiver.url}/team` },
    ],
    reports: [{ name: "daily", every: "day", filter: { service: ODD }, channels: ["hook", "team"] }],
  });
  parts = { db: db.read, settings, builtUntilMs: async () => Infinity };
  await storeTurns(db, [
    ...plantDay("support", -1, 400),
    ...plantDay("support", 0, 900, (turn) => ({
      outcome: turn < 3 ? "cut_off" : "clean",
      overlaps: turn < 2 ? BARGE_IN : [],
    })),
    ...[-1, 0].flatMap((day) => plantDay("steady", day, 600)),
    ...plantDay("gone", -1, 400),
    ...troubles(),
    madeUpTurn("recorded", 0, 700, {}, stageless),
    ...[-1, 0].map((day) => madeUpTurn(ODD, day * DAY_MS, 500, { service: ODD })),
    madeUpTurn("probe", 0, 9000, { service: "support", testCall: "true" }),
    madeUpTurn("support-0-0", DAY_MS, 8000, { service: "support" }),
  ]);
  report = await ask(RANGE);
});
afterAll(async () => {
  receiver.close();
  await db.close();
  await cleanUp();
});

it("gives a service that got worse its planted figures, without test calls or later turns", () => {
  expect(of("support")).toMatchObject({
    headline:
      "It is slower than before, in LLM (latency P50 919 ms, was 419 ms). " +
      "Worse: accuracy 40.0%, was 100.0%; barge-in rate 40.0%, was 0.0%.",
    ...{ turns: 200, turnsBefore: 200, calls: 40, budgetMs: 800 },
    figures: {
      latencyP50: { value: 919, before: 419, verdict: "worse" },
      accuracy: { value: 0.4, before: 1, verdict: "worse" },
      bargeInRate: { value: 0.4, before: 0, verdict: "worse" },
    },
    changes: [{ kind: "slower", stage: "llm" }],
    // The preset allows the LLM 200 ms, and the P99 is 939 ms.
    bestFix: { stage: "llm", gainMs: 739 },
    // Two calls are over the threshold: 10 of the 40 bad turns that 400 allow.
    slos: [{ name: "support-latency", standing: { total: 400, bad: 10, budgetLeft: expect.closeTo(0.75) } }],
    worstCalls: [17, 34, 11, 28, 5].map((call, rank) => ({ conversationId: `support-0-${call}`, waitMs: 939 - rank })),
  });
  expect(report.slos).toMatchObject([{ name: "everyone" }]);
});

it("leads with a service that fell silent, and claims no difference that the calls do not show", () => {
  expect(report.services.map(({ service, headline }) => [service, headline])).toEqual([
    ["gone", "No calls, after 200 turns in the period before."],
    ["support", expect.any(String)],
    ["steady", "No significant difference from the period before."],
    [ODD, "Too few calls to compare with the period before."],
    ["", "No calls in the period before to compare with."],
  ]);
});

it("leads with a lasting outage, then calls that stopped, then a change, and takes closed hours for no news", async () => {
  const { services } = await ask({ from: "2026-12-11", to: "2026-12-12" });
  expect(services.map(({ service, headline }) => [service, headline])).toEqual([
    ["mute", "100.0% of turns got no audio."],
    ["stopped", "No calls in the last 12 hours, against 20 calls in that part of the period before."],
    ["released", expect.stringMatching(/slower/)],
    ["office", "No significant difference from the period before."],
  ]);
  // It went on for 40 more calls on the next day.
  expect(services[2].changes).toMatchObject([{ calls: 10, to: null, during: { failingShare: null } }]);
});

it("keeps quiet services that are in trouble, among more than it covers", async () => {
  const atMs = (day) => day * DAY_MS;
  const busy = Array.from({ length: 52 }, (_, number) =>
    [0, 1].map((turn) => madeUpTurn(`busy-${number}`, atMs(21) + turn, 500, { service: `busy-${number}` })),
  );
  const silent = madeUpTurn("silent", atMs(20), 500, { service: "silent" });
  await storeTurns(db, [...busy.flat(), silent]);
  const { services, servicesLeftOut } = await ask({ from: "2026-12-22", to: "2026-12-23" });
  expect([services[0].service, services.length, servicesLeftOut]).toEqual(["silent", 51, 2]);
});

it("says when a filter's value is on no turn, and refuses BST, which would be Bangladesh", async () => {
  expect((await ask({ ...RANGE, service: ["support", "stedy"] })).notes.join()).toContain("Check its spelling");
  expect((await ask({ ...RANGE, service: "mute" })).notes.join()).not.toContain("Check its spelling");
  expect(() => ask({ ...RANGE, timeZone: "BST" })).toThrow("Europe/London");
});

it("gives nothing that is unknown as a number", () => {
  const unknown = { value: null, before: null, verdict: "not_reported" };
  expect(of("")).toMatchObject({
    figures: { latencyP50: { ...unknown, value: 700 }, noAudio: unknown, accuracy: unknown, bargeInRate: unknown },
    bestFix: { stage: null, gainMs: null, text: "Unknown: these turns report no stages." },
  });
  expect(of("steady")).toMatchObject({ budgetMs: null, bestFix: { stage: "llm", gainMs: null } });
  expect(periodTable({ ...report, services: [of("")] }, BASE)).toMatch(/^ {2}Accuracy +not reported$/m);
});

it("words an SLO that is met, and one that is missed", async () => {
  expect(periodTable(report, BASE)).toContain(
    "support-latency: met, 75% of error budget left (97.50% good so far, target 90%).",
  );
  const slos = [{ ...parts.settings.slos[0], objective: 0.99 }];
  const strict = reportHandlers({ ...parts, settings: { ...parts.settings, slos } });
  const table = periodTable(await strict.report(ROUTES.report.input.parse({ ...RANGE, service: "support" })), BASE);
  expect(table).toMatch(/1 SLO missed\..*support-latency: missed, 150% over its error budget/s);
});

it("counts test calls where the filter asks", async () => {
  const { services } = await ask({ ...RANGE, testCall: "true" });
  expect(services).toMatchObject([{ service: "support", turns: 1, worstCalls: [{ conversationId: "probe" }] }]);
});

it("keeps users' text as text, and the table within 100 columns", () => {
  const table = periodTable(report, BASE);
  expect(table).not.toContain("\u001b");
  expect(table.split("\n").filter((line) => line.length > 100 && !line.includes(BASE))).toEqual([]);
  const markdown = periodMarkdown(report, BASE);
  const quoted = "`` <!channel> *`a`* [b](c)\uFFFD[2J ``";
  expect(markdown).toContain(`#### ${quoted}\n`);
  expect(markdown.replaceAll(quoted, "")).not.toMatch(/<!channel>|\(c\)/);
});

it("fits many services into Slack's limits, and accounts for every one", () => {
  const services = Array.from({ length: 50 }, (_, number) => ({
    ...of("support"),
    service: `${number}${"<".repeat(500)}`,
  }));
  const { blocks } = slackReport({
    name: "weekly",
    publicUrl: BASE,
    report: { ...report, services, servicesLeftOut: 7 },
  });
  const texts = blocks.flatMap(({ text }) => text?.text ?? []);
  expect(blocks.length).toBeLessThanOrEqual(50);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(3000);
  const inFull = texts.filter((text) => text.includes("Latency P50: 919 ms, was 419 ms (worse)")).length;
  expect(inFull).toBeGreaterThan(0);
  expect(texts.join()).toContain(`Left out for length: the details of ${50 - inFull} services.`);
  expect(texts.join()).toContain("Left out: 7 quieter services.");
});

it("delivers each period once, signed, through a race, a failure, a restart and a clock that is set back", async () => {
  const { channels, reports } = parts.settings;
  const queueAt = (hours) => queueReports(parts, reports[0], `${BASE}/`, ORIGIN_MS + hours * HOUR_MS);
  const deliver = async () => {
    const dispatcher = new Dispatcher(db.alerts, channels, pino({ level: "silent" }), new Registry());
    dispatcher.start();
    await expect.poll(async () => (await backlogs(db.read, 0)).map(({ pending }) => pending)).toEqual([0, 0]);
    await dispatcher.stop();
  };
  receiver.answers.set("/hook", (response) => response.writeHead(receiver.at("/hook").length === 1 ? 503 : 200).end());
  await Promise.all([queueAt(24), queueAt(24)]);
  await deliver();
  for (const hours of [25, 0, 24, 49]) await queueAt(hours);
  await deliver();

  const [refused, ...sent] = receiver.at("/hook");
  expect(sent.map(({ json }) => json.report.from)).toEqual(["2026-12-01T00:00:00.000Z", "2026-12-02T00:00:00.000Z"]);
  expect(sent[0].headers["webhook-id"]).toBe(refused.headers["webhook-id"]);
  const body = new Webhook(SECRET).verify(sent[0].body, sent[0].headers);
  expect(body).toMatchObject({ event: "report", name: "daily", report: { services: [{ service: ODD, turns: 1 }] } });
  expect(new URL(body.report.services[0].worstCalls[0].url).searchParams.get("id")).toBe(ODD);

  const slack = receiver.at("/team");
  expect(slack.map(({ json }) => json.text)).toEqual([
    "Report: daily. Tue 1 Dec 2026 (UTC)",
    "Report: daily. Wed 2 Dec 2026 (UTC)",
  ]);
  expect(slack[0].body).toContain("&lt;!channel&gt;");
  expect(slack[0].body).not.toContain("<!channel>");
  expect(await incidentsIn(db.read, {})).toEqual([]);
});
