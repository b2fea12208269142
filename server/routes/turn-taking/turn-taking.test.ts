import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { groupBy, sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { encodeJson } from "../../../lib/otlp/encode";
import { summarise } from "../../../lib/overview/summary";
import { OVERLAP_KINDS, type Turn } from "../../../lib/turns/turn";
import { cleanUp, serve, type Server } from "../../../testing/command";
import { CAPTURES, exportFiles, spansOf, turnsFrom } from "../../../testing/fixtures";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { PAUSING_CALLS } from "../../../testing/pausing-calls";
import { playScenario } from "../../../testing/simulation";
import { TURN_TAKING_CALLS } from "../../../testing/turn-taking-calls";

afterAll(cleanUp);

describe("calls worked out by hand", () => {
  let server: Server;
  const tiers = async (query = "") =>
    Object.fromEntries((await server.get(`turn-taking/tiers?${query}`)).tiers.map((tier) => [tier.tier, tier]));
  const listed = async (query: string) =>
    (await server.get(`turn-taking/turns?${query}`)).turns.map((turn) => [turn.conversationId, turn.gapMs]);

  beforeAll(async () => {
    server = await serve();
    await server.post(encodeJson(TURN_TAKING_CALLS));
    await server.built();
  });

  it("counts outcomes, and breaks the series where no turn was judged", async () => {
    const { total, points, userTurns } = await server.get("turn-taking");
    expect(total).toEqual({
      judged: 10,
      accuracy: 0.5,
      outcomes: { clean: 5, cut_off: 2, collision: 0, dead_air: 1, unanswered: 2 },
    });
    expect(userTurns).toBe(10);
    expect(points.slice(0, 3).map(({ accuracy }) => accuracy)).toEqual([0.5, 0, null]);
  });

  it("bins gaps, with negative ones and those beyond the scale", async () => {
    const { bins, gapMs } = await server.get("turn-taking/gaps?maxLatencyMs=1000");
    expect(bins.filter(({ turns }) => turns > 0).map(({ fromMs }) => fromMs)).toEqual([250, 300, 350, 400, 450, 900]);
    expect(gapMs.p50).toBe(350);
    const all = await server.get("turn-taking/gaps");
    expect(all.bins.find(({ turns }) => turns > 0)).toEqual({ fromMs: -200, toMs: -100, turns: 1 });
    expect(await listed("maxGapMs=0")).toEqual([["hasty", -120]]);
  });

  it("tiers calls, with an outage as the slowest and no length for a call that goes on", async () => {
    const found = await tiers();
    expect(Object.keys(found)).toEqual(["300-500", "1500-up", "unanswered", "unmeasured"]);
    expect(found["300-500"]).toMatchObject({
      calls: 2,
      turnTaking: { judged: 6, accuracy: 4 / 6 },
      answers: 6,
      answersBargedInto: 3,
      lengthMs: { count: 2, p50: 23_900, max: 33_350 },
      endingsKnown: 2,
      hangUps: 0,
      endReasons: [{ reason: "completed", calls: 2 }],
      scores: [
        { name: "rating", calls: 2, mean: 4.5 },
        { name: "solved", calls: 2, mean: 0.5 },
      ],
    });
    expect(found["1500-up"]).toMatchObject({
      calls: 1,
      lengthMs: { count: 0, p50: null },
      endingsKnown: 0,
      scores: [],
    });
    expect(found.unanswered).toMatchObject({ hangUps: 1, scores: [{ mean: 1 }, { name: "solved", mean: 0 }] });
    expect(Object.keys(await tiers("tierBy=slowest"))).toContain("800-1500");
    expect((await server.get("turn-taking/tier-calls?latencyTier=unanswered")).calls).toMatchObject([
      { conversationId: "outage", turns: 3, unanswered: 2, latencyMs: null, lengthMs: 24_000, hungUp: true },
    ]);
  });

  it("keeps calls whole under a range or a filter", async () => {
    const whole = await tiers();
    expect(await tiers(`to=${new Date(ORIGIN_MS + 1).toISOString()}`)).toEqual(whole);
    expect(await tiers("outcome=unanswered")).toEqual({ unanswered: whole.unanswered });
  });

  it("tells what a longer wait would have saved and cost, and nothing of a shorter one without pauses", async () => {
    const { waitMs, early, seen, longer, pauses } = await server.get("turn-taking/endpointing");
    expect(pauses).toEqual({ reported: { turns: 0, calls: 0 }, cutOff: { turns: 0, calls: 0 }, shorter: [] });
    expect([waitMs.count, waitMs.p50, early]).toEqual([9, 200, 1]);
    expect(seen).toEqual([
      { fromMs: 200, toMs: 300, turns: 8, early: 1 },
      { fromMs: 500, toMs: 600, turns: 1, early: 0 },
    ]);
    expect(longer.slice(0, 3)).toEqual([
      { waitMs: 300, saved: 0, earlyShare: 1 / 9, addedMs: (6 * 100 + 2 * 50) / 9 },
      { waitMs: 400, saved: 0, earlyShare: 1 / 9, addedMs: (6 * 200 + 2 * 150) / 9 },
      { waitMs: 500, saved: 1, earlyShare: 0, addedMs: (6 * 300 + 250) / 8 },
    ]);
    expect(await listed("committedEarly=true&minCommitMs=0&maxCommitMs=500&maxNextSpeechMs=500")).toEqual([
      ["hasty", 300],
    ]);
  });

  it("times barge-ins by strategy", async () => {
    const { rates, strategies } = await server.get("barge-ins");
    expect(OVERLAP_KINDS.map((kind) => rates[kind].rate)).toEqual([3 / 9, 0, 1 / 9, 1 / 9]);
    expect(strategies).toMatchObject([
      {
        strategy: "stop",
        bargeIns: 2,
        times: {
          detect: { ms: { p50: 200, p95: 300 }, onTarget: 2 },
          silence: { ms: { p50: 50, p95: 100 }, onTarget: 1 },
          total: { ms: { p50: 250, p95: 400 }, onTarget: 1 },
        },
      },
      { strategy: "duck", times: { silence: { ms: { p50: 450 }, onTarget: 0 } } },
    ]);
    expect(await listed("bargeInStrategy=duck")).toEqual([["hasty", 350]]);
  });

  it("reports nothing, rather than zeros, when no turn matches", async () => {
    const none = (route: string) => server.get(`${route}?service=nobody`);
    expect((await none("turn-taking")).total.accuracy).toBeNull();
    expect((await none("turn-taking/gaps")).gapMs.p50).toBeNull();
    expect(await none("turn-taking/tiers")).toEqual({ tiers: [] });
    expect(await none("turn-taking/endpointing")).toMatchObject({ waitMs: { p50: null }, seen: [], longer: [] });
    expect((await none("barge-ins")).rates.barge_in.rate).toBeNull();
  });
});

describe("calls with planted pauses", () => {
  let server: Server;
  const replay = async (service: string) => (await server.get(`turn-taking/endpointing?service=${service}`)).pauses;
  const cutOffs = ({ shorter }) => shorter.map(({ waitMs, cutOff }) => [waitMs, cutOff.turns, cutOff.calls]);
  const CUT_OFFS = [
    [100, 4, 3],
    [150, 3, 2],
    [200, 3, 2],
    [250, 3, 2],
    [300, 3, 2],
    [400, 2, 2],
  ];

  beforeAll(async () => {
    server = await serve();
    await server.post(encodeJson(PAUSING_CALLS));
    await server.built();
  });

  it("tells whom each shorter wait would cut off, and what it would save", async () => {
    const pauses = await replay("timed");
    expect(pauses).toMatchObject({ reported: { turns: 6, calls: 3 }, cutOff: { turns: 1, calls: 1 } });
    expect(cutOffs(pauses)).toEqual(CUT_OFFS);
    // In one turn of the six, the recogniser took the last 300 ms of the wait.
    expect(pauses.shorter[0].savedMs).toEqual({ least: (5 * 400 + 100) / 6, most: 400 });
    expect(pauses.shorter[4].savedMs).toEqual({ least: (5 * 200) / 6, most: 200 });
  });

  it("gives no time saved where the decision is not timed, and goes up to the gap", async () => {
    const pauses = await replay("untimed");
    expect(cutOffs(pauses)).toEqual([...CUT_OFFS, [500, 1, 1], [600, 1, 1]]);
    expect(pauses.shorter.filter(({ savedMs }) => savedMs !== null)).toEqual([]);
  });

  it("lists the turns that it counts", async () => {
    const turns = await server.allTurns("service=timed&minPauseMs=400");
    expect(turns.map((turn) => [turn.conversationId, turn.pausesMs]).sort()).toEqual([
      ["timed-hesitant", [150, 420]],
      ["timed-interrupted", []],
    ]);
  });

  it("finds the pauses of the reference agent's callers", async () => {
    const usual = await playScenario(await serve(), "healthy", { minutes: 4 });
    const { reported, shorter } = (await usual.get("turn-taking/endpointing")).pauses;
    expect(reported.turns).toBe(usual.turns.filter(({ initiator }) => initiator === "user").length);
    expect(shorter.map(({ waitMs }) => waitMs)).toEqual([100, 150, 200]);
    // The simulated callers pause in 8% of their questions, nearly always for over 100 ms.
    expect(shorter[0].cutOff.turns / reported.turns).toBeCloseTo(0.08, 1);
    expect(shorter[0].cutOff.turns).toBeGreaterThan(shorter[2].cutOff.turns);
  });
});

describe("against a recomputation from the turns", () => {
  let server: Server;
  beforeAll(async () => {
    server = await serve();
  });

  async function expectAgreement(get: Server["get"], turns: Turn[]) {
    const { turnTaking } = summarise(turns);
    expect((await get("turn-taking")).total).toEqual(turnTaking);

    const gaps = turns.flatMap((turn) => turn.latencyMs ?? turn.gapMs ?? []);
    for (const bin of (await get("turn-taking/gaps")).bins)
      expect(bin.turns).toBe(
        gaps.filter((ms) => ms >= (bin.fromMs ?? -Infinity) && ms < (bin.toMs ?? Infinity)).length,
      );

    const { tiers } = await get("turn-taking/tiers");
    expect(sum(tiers.map(({ calls }) => calls))).toBe(groupBy(turns, (turn) => turn.conversationId).size);
    expect(sum(tiers.map((tier) => tier.turnTaking.outcomes.unanswered))).toBe(turnTaking.outcomes.unanswered);

    const commits = turns.filter((turn) => turn.committedEarly !== null && turn.commitMs !== null);
    expect(await get("turn-taking/endpointing")).toMatchObject({
      waitMs: spreadOf(commits.map((turn) => turn.commitMs)),
      early: commits.filter((turn) => turn.committedEarly).length,
    });

    const { rates, reactions } = await get("barge-ins");
    const answersFor = (kind) => turns.filter((turn) => turn.answered && turn.observes.includes(kind));
    for (const kind of OVERLAP_KINDS) {
      const answers = answersFor(kind);
      const affected = answers.filter((turn) => turn.overlaps.some((overlap) => overlap.kind === kind)).length;
      expect(rates[kind].rate).toBe(answers.length > 0 ? affected / answers.length : null);
    }
    const bargeIns = answersFor("barge_in").flatMap((turn) => turn.overlaps.filter(({ kind }) => kind === "barge_in"));
    expect(bargeIns.length).toBeGreaterThan(0);
    expect(reactions.times).toMatchObject({
      detect: { ms: spreadOf(bargeIns.map(({ detectMs }) => detectMs)) },
      silence: {
        ms: { count: bargeIns.filter(({ detectMs, stopMs }) => detectMs !== null && stopMs !== null).length },
      },
      total: { ms: spreadOf(bargeIns.map(({ stopMs }) => stopMs)) },
    });
  }

  it("agrees for simulated calls, which end with a reason and a rating", async () => {
    const run = await playScenario(server, "eager-endpointing", { minutes: 2 });
    await expectAgreement(run.get, run.turns);
    const { tiers } = await run.get("turn-taking/tiers");
    expect(tiers.flatMap(({ endReasons }) => endReasons.map(({ reason }) => reason))).toContain("completed");
    expect(tiers[0].scores[0]).toMatchObject({ name: "rating", mean: expect.toSatisfy((mean) => mean > 4) });
  });

  it("agrees for Pipecat and LiveKit, which tell less", async () => {
    const frameworks = await serve();
    for (const file of CAPTURES.flatMap(exportFiles)) await frameworks.postFile(file);
    const turns = turnsFrom(CAPTURES.flatMap(spansOf));
    await frameworks.built();
    expect(await frameworks.get("summary")).toEqual(summarise(turns));
    await expectAgreement(frameworks.get, await frameworks.allTurns());
    expect((await frameworks.get("barge-ins?source=pipecat")).rates.missed.rate).toBeNull();
  });
});
