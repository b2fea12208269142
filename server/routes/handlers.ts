import { breakdownOf, latencySeries, summaryOf } from "../../db/queries/overview/turn-figures";
import { commonUnmeasuredReasons, commonWarnings } from "../../db/queries/overview/warnings";
import { problemsSince } from "../../db/spans/problems";
import { spanNames } from "../../db/spans/spans";
import { dimensionValues, releasesIn } from "../../db/turns/dimensions";
import { extentOf } from "../../db/turns/extent";
import { loadOwnDimensions } from "../../db/turns/settings";
import { filterFrom } from "../../lib/api/filter";
import type { CORE_ROUTES, ROUTES } from "../../lib/api/routes";
import { DAY_MS } from "../../lib/base/duration";
import { spreadOf } from "../../lib/base/percentile";
import { withEmptyBuckets } from "../../lib/base/series";
import { tally } from "../../lib/spans/problems";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { bucketsOf } from "../http/buckets";
import { ApiError } from "../http/errors";
import type { ApiParts, HandlersOf } from "../http/parts";
import { accessHandlers } from "./access/handlers";
import { channelHandlers } from "./alerts/channel-handlers";
import { alertHandlers } from "./alerts/handlers";
import { analysisHandlers } from "./analysis/handlers";
import { budgetOfTurns, loadBudgets } from "./budget/budgets";
import { changeHandlers } from "./changes/handlers";
import { costHandlers } from "./cost/handlers";
import { dataHandlers } from "./data/handlers";
import { detailHandlers } from "./detail/handlers";
import { listHandlers } from "./lists/handlers";
import { describeBuilderLag } from "./overview/builder-lag";
import { overviewHandlers } from "./overview/handlers";
import { engineHandlers } from "./queueing/engine-handlers";
import { queueingHandlers } from "./queueing/handlers";
import { reportHandlers } from "./reports/handlers";
import { sloHandlers } from "./slo/handlers";
import { sourceHandlers } from "./sources/handlers";
import { turnTakingHandlers } from "./turn-taking/handlers";

/** A turn with no answer yet is taken to be still going on for this long. */
const OPEN_TURN_MS = 120_000;

const coreHandlers = (
  parts: ApiParts,
  { db, rebuildPage, takesSimulated, unsavedProblems } = parts,
): HandlersOf<typeof CORE_ROUTES> => ({
  summary: (query) => summaryOf(db, filterFrom(query)),

  async breakdown({ budget: preset, ...query }) {
    const filter = filterFrom(query);
    const { budget, budgetsDiffer } = await budgetOfTurns(parts, filter, preset);
    return { ...(await breakdownOf(db, filter, budget)), budgetsDiffer };
  },

  async series(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const points = await latencySeries(db, filter, bucketMs);
    return { bucketMs, points: withEmptyBuckets(points, starts, { latencyMs: spreadOf([]) }) };
  },

  dimensions: async (query) => ({ dimensions: await dimensionValues(db, filterFrom(query)) }),

  releases: async (query) => ({ releases: await releasesIn(db, filterFrom(query)) }),

  warnings: async (query) => ({
    warnings: await commonWarnings(db, filterFrom(query), Date.now() - OPEN_TURN_MS),
    unmeasured: await commonUnmeasuredReasons(db, filterFrom(query)),
  }),

  async status() {
    const { simulated, ...real } = await extentOf(db, {});
    // Test calls are in no rollup, so only those since the last other turn are read.
    const tests = await extentOf(db, {
      fromMs: real.lastMs ?? undefined,
      dimensions: [[TEST_CALL_DIMENSION, ["true"]]],
    });
    const lastMs = tests.lastMs ?? real.lastMs;
    const services = real.lastMs === null ? tests.services : real.services;
    return {
      lastTurnAt: lastMs === null ? null : new Date(lastMs).toISOString(),
      onlyTestCalls: real.lastMs === null && lastMs !== null,
      simulated: simulated > 0,
      takesSimulated: takesSimulated(),
      services: services.filter((service) => service !== ""),
      servicesWithBudget: (await loadBudgets(parts)).services,
      spansWithoutTurns: lastMs === null ? await spanNames(db) : [],
      problems: tally([...(await problemsSince(db, Date.now() - DAY_MS)), ...unsavedProblems()]),
      builderLag: await describeBuilderLag(db),
      ownDimensions: [...new Set([...Object.keys(parts.settings.dimensions), ...(await loadOwnDimensions(db))])],
    };
  },

  async rebuild({ cursor }) {
    if (!rebuildPage)
      throw new ApiError("no_builder", "This process does not have the builder role. Ask the one that does.");
    return rebuildPage(cursor ?? null);
  },
});

export const createHandlers = (parts: ApiParts): HandlersOf<typeof ROUTES> => ({
  ...coreHandlers(parts),
  ...overviewHandlers(parts),
  ...analysisHandlers(parts),
  ...changeHandlers(parts),
  ...listHandlers(parts),
  ...detailHandlers(parts),
  ...turnTakingHandlers(parts),
  ...costHandlers(parts),
  ...sourceHandlers(parts),
  ...engineHandlers(parts),
  ...queueingHandlers(parts),
  ...sloHandlers(parts),
  ...reportHandlers(parts),
  ...alertHandlers(parts),
  ...channelHandlers(parts),
  ...accessHandlers(),
  ...dataHandlers(parts),
});
