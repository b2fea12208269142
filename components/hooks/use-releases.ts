import type { ReplyOf } from "../../lib/api/routes";
import { groupBy } from "../../lib/base/collections";
import { useApi, type Parameters } from "./use-api";

/** The releases to mark on a chart. A version that several services share is marked once. */
export function useReleases(filter: Parameters): ReplyOf<"releases">["releases"] {
  const releases = useApi("releases", filter, { refresh: "calm" }).data?.releases ?? [];
  return [...groupBy(releases, ({ version }) => version).values()].flatMap(([first]) => first ?? []);
}
