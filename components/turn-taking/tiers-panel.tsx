import type { ReactNode } from "react";
import { clockTime } from "../../lib/base/clock-time";
import { countOf, formatCount, formatShare } from "../../lib/base/wording";
import { TIER_BASES, type Tier, type TierBasis } from "../../lib/turn-taking/tiers";
import { formatScore, TIER_LABELS } from "../../lib/turn-taking/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Segments } from "../ui/choosers";
import { Figure } from "../ui/link";
import { Loaded, NotReported, Panel } from "../ui/panel";
import { Detail, Table, type Column } from "../ui/table";

const REASONS_SHOWN = 3;
const ABOUT =
  "This is correlation, not cause: slow calls may differ in other ways too. A call counts whole if any of its turns matches, and an unanswered turn counts as slower than any other. A long call has more chances of one slow turn. Set voice.score.* on a conversation to see your own scores here.";

export function TiersPanel(): ReactNode {
  const view = useView();
  const basis: TierBasis = TIER_BASES.find((name) => name === view.get("_tierBy")) ?? "median";
  const query = useApi("tiers", { ...view.filter, tierBy: basis }, { refresh: "calm" });
  return (
    <Panel
      title="Calls by latency tier"
      about={ABOUT}
      aside={
        <Segments
          label="Tier calls by"
          value={basis}
          options={TIER_BASES.map((name) => [name, `By ${name} turn`])}
          onChange={(_tierBy) => view.choose({ _tierBy })}
        />
      }
    >
      <Loaded query={query}>{({ tiers }) => <TierTable tiers={tiers} basis={basis} />}</Loaded>
    </Panel>
  );
}

const share = (
  title: string,
  about: string,
  noun: string,
  of: (tier: Tier) => [part: number, whole: number],
): Column<Tier> => ({
  ...{ title, about, kind: "number" },
  cell(tier) {
    const [part, whole] = of(tier);
    if (whole === 0) return <NotReported />;
    return (
      <>
        {formatShare(part / whole)} <Detail>of {countOf(whole, noun)}</Detail>
      </>
    );
  },
});

const score = (name: string): Column<Tier> => ({
  title: name,
  kind: "number",
  about: `The mean of your own voice.score.${name}, over the calls that have it. True counts as 1.`,
  cell({ scores }) {
    const own = scores.find((candidate) => candidate.name === name);
    if (!own) return <NotReported />;
    return (
      <>
        {formatScore(own.mean)} <Detail>{countOf(own.calls, "call")}</Detail>
      </>
    );
  },
});

function TierTable({ tiers, basis }: { tiers: Tier[]; basis: TierBasis }): ReactNode {
  const view = useView();
  const hangUps = share(
    "Hang-ups",
    "Calls that ended on an unanswered turn, of those whose ending is known.",
    "call",
    (tier) => [tier.hangUps, tier.endingsKnown],
  );
  return (
    <Table
      label="Latency tiers"
      rows={tiers}
      folds
      columns={[
        {
          title: basis === "median" ? "Median turn" : "Slowest turn",
          cell: ({ tier, calls }) => (
            <>
              {TIER_LABELS[tier]}{" "}
              <Detail>
                <Figure to={view.calls({ [`${basis}Tier`]: tier }, calls)}>{countOf(calls, "call")}</Figure>
              </Detail>
            </>
          ),
        },
        share(
          "Accuracy",
          "The share of clean turns. Dead air and collisions come from slowness, so they lower it in the slow tiers by definition.",
          "turn",
          ({ turnTaking }) => [turnTaking.outcomes.clean, turnTaking.judged],
        ),
        share(
          "Overlap",
          "Turns in which both spoke at once: cut-offs and collisions.",
          "turn",
          ({ turnTaking: { outcomes, judged } }) => [outcomes.cut_off + outcomes.collision, judged],
        ),
        share("Barge-ins", "Answers that the user interrupted, where the source can tell.", "answer", (tier) => [
          tier.answersBargedInto,
          tier.answers,
        ]),
        {
          title: "Call length",
          kind: "number",
          about: "The median, in minutes and seconds, of the calls that are known to be over.",
          cell: ({ lengthMs }) =>
            lengthMs.p50 === null ? (
              <span className="muted">none over yet</span>
            ) : (
              <>
                {clockTime(lengthMs.p50)} <Detail>{countOf(lengthMs.count, "call")}</Detail>
              </>
            ),
        },
        // By the slowest turn, every such call is in the unanswered tier.
        { ...hangUps, cell: (tier) => (basis === "slowest" && tier.tier !== "unanswered" ? null : hangUps.cell(tier)) },
        ...[...new Set(tiers.flatMap(({ scores }) => scores.map(({ name }) => name)))].sort().map(score),
        tiers.some(({ endReasons }) => endReasons.length > 0) && {
          title: "End reasons",
          kind: "number",
          about: "The commonest values of voice.end_reason.",
          cell: ({ endReasons }) =>
            endReasons.slice(0, REASONS_SHOWN).map(({ reason, calls }) => (
              <Detail key={reason}>
                {reason} × {formatCount(calls)}
              </Detail>
            )),
        },
      ]}
    />
  );
}
