import { spanFacts, turnFacts, unmeasuredByService, warningsByService } from "../../../db/queries/sources/facts";
import { filterFrom } from "../../../lib/api/filter";
import type { SOURCE_ROUTES } from "../../../lib/api/source-routes";
import { recordOf } from "../../../lib/base/collections";
import { countCoverage } from "../../../lib/overview/coverage";
import { serviceSettings } from "../../../lib/settings";
import { SIGNALS } from "../../../lib/sources/signals";
import type { ApiParts, HandlersOf } from "../../http/parts";

const NO_TURNS = {
  source: null,
  turns: 0,
  calls: 0,
  utterances: countCoverage([]),
  fromFramework: 0,
  fromAddOn: 0,
  timedTwice: 0,
  unseenMs: null,
  coverage: recordOf(SIGNALS, () => ({ reported: 0, of: 0 })),
};
const NO_SPANS = { lastReceivedAt: null, spans: [], droppedAttributes: [], truncatedSpans: 0 };

export const sourceHandlers = ({ db, settings }: ApiParts): HandlersOf<typeof SOURCE_ROUTES> => ({
  async sources(query) {
    const filter = filterFrom(query);
    const turns = new Map((await turnFacts(db, filter)).map((facts) => [facts.service, facts]));
    const spans = await spanFacts(db, filter);
    const warnings = await warningsByService(db, filter);
    const reasons = await unmeasuredByService(db, filter);
    // Under a filter that spans cannot follow, an agent with no matching turn would pass for a backend.
    const picksTurns = Object.keys(query).some((name) => !["from", "to", "service"].includes(name));
    const services = [...new Set([...turns.keys(), ...(picksTurns ? [] : spans.keys())])].map((service) => {
      const ofTurns = turns.get(service) ?? { service, ...NO_TURNS };
      const { sampleRate = 1 } = serviceSettings(settings, service);
      return {
        ...ofTurns,
        ...(spans.get(service) ?? NO_SPANS),
        warnings: warnings.filter((row) => row.service === service).map(({ text, turns }) => ({ text, turns })),
        unmeasured: reasons.filter((row) => row.service === service).map(({ text, turns }) => ({ text, turns })),
        sampleRate,
        estimatedCalls: Math.round(ofTurns.calls / sampleRate),
      };
    });
    return { services };
  },
});
