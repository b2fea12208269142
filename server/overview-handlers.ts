import { heatmapPoints } from "../db/heatmap";
import { filterFrom } from "../lib/api/filter";
import type { OVERVIEW_ROUTES } from "../lib/api/overview-routes";
import { BAND_STARTS_MS } from "../lib/figures/heatmap";
import { withEmptyBuckets } from "../lib/figures/series";
import { bucketsOf } from "./buckets";
import type { ApiParts, HandlersOf } from "./parts";

export const overviewHandlers = ({ db }: ApiParts): HandlersOf<typeof OVERVIEW_ROUTES> => ({
  async heatmap(query) {
    const filter = filterFrom(query);
    const { bucketMs, starts } = await bucketsOf(db, filter);
    const empty = { turns: BAND_STARTS_MS.map(() => 0), unanswered: 0 };
    const points = withEmptyBuckets(await heatmapPoints(db, filter, bucketMs), starts, empty);
    return { bucketMs, bandStartsMs: BAND_STARTS_MS, points };
  },
});
