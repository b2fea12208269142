import { unjoinedRequests, type RequestSpread } from "../../../db/queries/changes/unjoined-requests";
import { summariesBy } from "../../../db/queries/overview/groups";
import { ownColumn } from "../../../db/turns/rows";
import type { CHANGE_ROUTES } from "../../../lib/api/change-routes";
import { filterFrom } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import { spreadOf, type Spread } from "../../../lib/base/percentile";
import { providersOf, type Provider } from "../../../lib/providers/providers";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { listed, readHistory } from "./history";

function withRequests(provider: Provider, all: readonly RequestSpread[]): Provider {
  const own = all.filter(
    (one) => one.stage === provider.stage && one.provider === provider.provider && one.model === (provider.model ?? ""),
  );
  if (own.length === 0) return provider;
  const spreadIn = (startMs: number | null): Spread => {
    const { count, p50, p95, p99, max } = own.find(({ bucketMs }) => bucketMs === startMs) ?? spreadOf([]);
    return { count, p50, p95, p99, max };
  };
  const points = provider.points.map((point) => ({ ...point, ownMs: spreadIn(Date.parse(point.at)) }));
  return { ...provider, ownMs: spreadIn(null), points };
}

export const changeHandlers = ({ db }: ApiParts): HandlersOf<typeof CHANGE_ROUTES> => ({
  async changes(query) {
    const history = await readHistory(db, filterFrom(query));
    return { changes: await listed(db, history, history.inRange), sampledShare: history.sampledShare };
  },

  async providers(query) {
    const filter = filterFrom(query);
    const more = recordOf(PROVIDER_STAGES, ownColumn);
    const [history, buckets] = await Promise.all([readHistory(db, filter, { more }), bucketsOf(db, filter)]);
    await listed(db, history, history.inRange);
    const { providers, ...rest } = providersOf(history, buckets);
    const unjoined = providers.some(({ ownMs }) => ownMs.count === 0)
      ? await unjoinedRequests(db, filter, buckets.bucketMs)
      : [];
    return {
      ...rest,
      providers: providers.map((one) => withRequests(one, unjoined)),
      sampledShare: history.sampledShare,
    };
  },

  async groups({ by, timeZone, limit, ...query }) {
    const groups = await summariesBy(db, filterFrom(query), { by, timeZone, limit: limit + 1 });
    return { by, groups: groups.slice(0, limit), isComplete: groups.length <= limit };
  },
});
