import { countOf, listOf, STAGE_LABELS } from "../base/wording";
import type { Change } from "../changes/change";
import { whatHappened } from "../changes/wording";
import type { Provider } from "./providers";

export const providerLabel = ({ provider, model }: Pick<Provider, "provider" | "model">): string =>
  [provider, model].filter(Boolean).join(" · ") || "Unnamed";

const troublesOf = ({ changes }: Provider): Change[] => changes.filter(({ kind }) => kind !== "faster");

const whatIsWrong = (change: Change): string =>
  whatHappened(change) +
  (change.stage === "llm" && change.kind === "slower" ? " That includes its first sentence." : "");

/** Its median is well over its baseline, and the change was traced to something else, such as a release. */
const isSlowerAnyway = ({ ownMs, usual }: Provider): boolean =>
  (ownMs.p50 ?? 0) > 1.25 * (usual.ownMs.p50 ?? Infinity) + 20;

export function standingOf(provider: Provider): { label: string; isBad: boolean } {
  const troubles = troublesOf(provider);
  const lasting = troubles.find(({ to }) => to === null);
  if (lasting)
    return {
      label: lasting.kind === "slower" ? "Slower" : lasting.kind === "failing" ? "Failing" : "Queueing",
      isBad: true,
    };
  if (troubles.length > 0) return { label: "Degraded earlier", isBad: false };
  if (provider.usual.ownMs.count === 0) return { label: "No baseline", isBad: false };
  return { label: isSlowerAnyway(provider) ? "Slower, other cause" : "No change", isBad: false };
}

/** The answer in a sentence, then what backs it. */
export function providerSentences(providers: readonly Provider[], [shared]: readonly Change[]): string[] {
  const nameOf = (one: Provider): string =>
    `${one.provider ?? one.model ?? "An unnamed provider"} (${STAGE_LABELS[one.stage]})`;
  const namesOf = (some: Provider[]): string[] => [...new Set(some.map(nameOf))];
  const troubled = providers.filter((one) => troublesOf(one).length > 0);
  const now = troubled.filter((one) => standingOf(one).isBad);
  const past = namesOf(troubled).filter((name) => !namesOf(now).includes(name));
  const [first] = now.length > 0 ? now : troubled;
  const [change] = first ? troublesOf(first).sort((a, b) => Number(a.to !== null) - Number(b.to !== null)) : [];
  if (!change && shared)
    return ["A stage got worse for several providers, so look for a common cause.", whatIsWrong(shared)];
  if (!change) {
    const errors = providers.reduce((total, one) => total + one.errors, 0);
    const slower = namesOf(providers.filter(isSlowerAnyway));
    return [
      slower.length > 0
        ? `${listOf(slower)} took longer than usual, but the cause lies elsewhere: see Why slow?`
        : "No provider got worse in this range.",
      ...(errors > 0 ? [`${countOf(errors, "turn")} had a failed request.`] : []),
    ];
  }
  const earlier = past.length > 0 ? [`${listOf(past)} degraded earlier in this range, and recovered.`] : [];
  const names = namesOf(now);
  return now.length > 0
    ? [`${listOf(names)} ${names.length > 1 ? "are" : "is"} worse than usual.`, whatIsWrong(change), ...earlier]
    : [...earlier, whatIsWrong(change)];
}
