import { summariesBy } from "../../../db/queries/overview/groups";
import { ownColumn } from "../../../db/turns/rows";
import type { CHANGE_ROUTES } from "../../../lib/api/change-routes";
import { filterFrom } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import { providersOf } from "../../../lib/providers/providers";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import { bucketsOf } from "../../http/buckets";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { listed, readHistory } from "./history";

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
    return { ...providersOf(history, buckets), sampledShare: history.sampledShare };
  },

  async groups({ by, timeZone, limit, ...query }) {
    const groups = await summariesBy(db, filterFrom(query), { by, timeZone, limit: limit + 1 });
    return { by, groups: groups.slice(0, limit), isComplete: groups.length <= limit };
  },
});
