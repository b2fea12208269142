import { billedByService } from "../../../db/queries/cost/billed";
import { costGroups, costOf, costSeries, dearestTurns, modelCosts } from "../../../db/queries/cost/figures";
import { unheardOf } from "../../../db/queries/cost/unheard";
import type { COST_ROUTES } from "../../../lib/api/cost-routes";
import { filterFrom } from "../../../lib/api/filter";
import { withEmptyBuckets } from "../../../lib/base/series";
import { NO_COST_FIGURES } from "../../../lib/cost/cost";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts, HandlersOf } from "../../http/parts";

const MOST_GROUPS = 20;
const DEAREST_TURNS = 6;

export function costHandlers({ db, settings }: ApiParts): HandlersOf<typeof COST_ROUTES> {
  const { prices } = settings;
  const { currency } = prices;
  return {
    async cost(query) {
      const filter = filterFrom(query);
      const figures = (await costOf(db, settings, filter)) ?? NO_COST_FIGURES;
      const models = await modelCosts(db, settings, filter, figures);
      return {
        ...figures,
        currency,
        hasPrices: prices.models.length > 0,
        models,
        billed: await billedByService(db, filter),
      };
    },

    async costSeries(query) {
      const filter = filterFrom(query);
      const { bucketMs, starts } = await bucketsOf(db, filter);
      const points = await costSeries(db, settings, filter, bucketMs);
      return { currency, bucketMs, points: withEmptyBuckets(points, starts, NO_COST_FIGURES) };
    },

    async costGroups({ groupBy, ...query }) {
      const groups = await costGroups(db, settings, filterFrom(query), groupBy, MOST_GROUPS + 1);
      return { currency, groupBy, hasMore: groups.length > MOST_GROUPS, groups: groups.slice(0, MOST_GROUPS) };
    },

    costTurns: async (query) => ({ currency, turns: await dearestTurns(db, prices, filterFrom(query), DEAREST_TURNS) }),

    unheard: async (query) => ({ currency, ...(await unheardOf(db, settings, filterFrom(query))) }),
  };
}
