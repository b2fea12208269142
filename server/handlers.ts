import { dimensionValues, releasesIn } from "../db/dimensions";
import { problemsSince } from "../db/problems";
import { spanNames } from "../db/spans";
import { breakdownOf, latencySeries, summaryOf } from "../db/turn-figures";
import { extentOf } from "../db/turn-extent";
import { loadOwnDimensions } from "../db/turn-settings";
import { commonUnmeasuredReasons, commonWarnings } from "../db/turn-warnings";
import { filterFrom } from "../lib/api/filter";
import type { CORE_ROUTES, ROUTES } from "../lib/api/routes";
import { DAY_MS } from "../lib/duration";
import { spreadOf } from "../lib/figures/percentile";
import { withEmptyBuckets } from "../lib/figures/series";
import { tally } from "../lib/problems";
import { accessHandlers } from "./access-handlers";
import { alertHandlers } from "./alert-handlers";
import { analysisHandlers } from "./analysis-handlers";
import { bucketsOf } from "./buckets";
import { budgetOfTurns } from "./budgets";
import { describeBuilderLag } from "./builder-lag";
import { channelHandlers } from "./channel-handlers";
import { costHandlers } from "./cost-handlers";
import { dataHandlers } from "./data-handlers";
import { detailHandlers } from "./detail-handlers";
import { engineHandlers } from "./engine-handlers";
import { ApiError } from "./errors";
import { listHandlers } from "./list-handlers";
import { overviewHandlers } from "./overview-handlers";
import type { ApiParts, HandlersOf } from "./parts";
import { qualityHandlers } from "./quality-handlers";
import { queueHandlers } from "./queue-handlers";
import { sloHandlers } from "./slo-handlers";
import { sourceHandlers } from "./source-handlers";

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
    const { lastMs, simulated, services } = await extentOf(db, {});
    return {
      lastTurnAt: lastMs === null ? null : new Date(lastMs).toISOString(),
      simulated: simulated > 0,
      takesSimulated: takesSimulated(),
      services: services.filter((service) => service !== ""),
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
  ...listHandlers(parts),
  ...detailHandlers(parts),
  ...qualityHandlers(parts),
  ...costHandlers(parts),
  ...sourceHandlers(parts),
  ...engineHandlers(parts),
  ...queueHandlers(parts),
  ...sloHandlers(parts),
  ...alertHandlers(parts),
  ...channelHandlers(parts),
  ...accessHandlers(),
  ...dataHandlers(parts),
});
