import { minuteMarks } from "../../db/rollups/changes";
import { isBreach, type Condition } from "../../lib/alerts/transition";
import { greatest, groupBy, isPresent } from "../../lib/base/collections";
import type { Slo } from "../../lib/slo/slo";
import { describeSkew, LEAST_SKEW_MS, type Skew } from "../../lib/spans/clock-skew";
import { isNewPage, type Moment, type Reading, type Sources, type Watch } from "./watch";

type Filter = Slo["filter"];

const URGENCY: Condition[] = ["no_data", "well", "lingering", "pending", "ticket", "page"];

const admits = (filter: Filter, name: string, value: string | null): boolean =>
  filter[name] === undefined || [filter[name]].flat().includes(value ?? "");

export const skewsWithin = async (filter: Filter, moment: Moment): Promise<Skew[]> =>
  (await moment.skews()).filter(
    ({ service, instance }) => admits(filter, "service", service) && admits(filter, "instance", instance),
  );

/** Also reads the turns of each sender with a wrong clock, at the time that its own clock shows. The worst reading counts. */
export function onEveryClock({ db }: Sources, filter: Filter, backMs: number, watchFor: (of: Filter) => Watch): Watch {
  const own = watchFor(filter);
  let others = new Map<string, Watch>();
  return async (moment) => {
    const first = await own(moment);
    if (isNewPage(first, moment)) return first;
    const skews = await skewsWithin(filter, moment);
    const [before, readings] = [others, [first]];
    others = new Map();
    const faults: string[] = [];
    for (const [key, alike] of groupBy(
      skews,
      (skew) => `${Math.round(skew.offsetMs / LEAST_SKEW_MS)} ${skew.service}`,
    )) {
      const [service, offsetMs] = [alike[0]?.service ?? "", greatest(alike.map((skew) => skew.offsetMs)) ?? 0];
      const narrowed = { ...filter, service, ...instancesOf(alike) };
      const name = key + JSON.stringify(narrowed);
      const watch = before.get(name) ?? watchFor(narrowed);
      others.set(name, watch);
      const nowMs = moment.nowMs + offsetMs;
      const pageEndedMs = moment.pageEndedMs === null ? null : moment.pageEndedMs + offsetMs;
      const marks = (): ReturnType<typeof minuteMarks> => minuteMarks(db, nowMs - backMs, nowMs);
      const reading = await watch({ ...moment, nowMs, pageEndedMs, marks, outageScope: undefined });
      const fault = describeSkew({ service, offsetMs });
      readings.push(isBreach(reading.condition) ? { ...reading, summary: `${reading.summary} ${fault}` } : reading);
      if (reading.condition !== "no_data") faults.push(fault);
    }
    const worst = readings.reduce((a: Reading, b) =>
      URGENCY.indexOf(b.condition) > URGENCY.indexOf(a.condition) ? b : a,
    );
    return faults[0] === undefined
      ? worst
      : { ...worst, fault: `${faults[0]} Its turns are evaluated by its own clock.` };
  };
}

/** Or the older turns of the service's other instances would be judged again. */
function instancesOf(skews: readonly Skew[]): Filter {
  const instances = skews.map(({ instance }) => instance);
  return instances.every(isPresent) ? { instance: instances.toSorted() } : {};
}
