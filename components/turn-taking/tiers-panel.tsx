import type { ReactNode } from "react";
import { clockTime } from "../../lib/base/clock-time";
import { countOf, formatCount, formatShare } from "../../lib/base/wording";
import { TIER_BASES, type Tier, type TierBasis } from "../../lib/turn-taking/tiers";
import { formatScore, TIER_LABELS } from "../../lib/turn-taking/wording";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Loaded, Notes, NotReported, Panel, Scrolling } from "../ui/panel";
import { Heading, Opener, Small } from "./parts";
import styles from "./quality.module.css";
import { TierCalls } from "./tier-calls";

const REASONS_SHOWN = 3;
const listOf = ({ tier }: Tier): string => `tier-${tier}`;

export function TiersPanel(): ReactNode {
  const view = useView();
  const basis: TierBasis = TIER_BASES.find((name) => name === view.get("_tierBy")) ?? "median";
  const query = useApi("tiers", { ...view.filter, tierBy: basis }, { refresh: "calm" });
  const open = query.data?.tiers.find((tier) => listOf(tier) === view.get("_open"));
  return (
    <Panel
      title="Calls by latency tier"
      hint="This is correlation, not cause: slow calls may differ in other ways too."
      aside={
        <Select
          label="Tier calls by"
          value={basis}
          options={TIER_BASES.map((name) => [name, `By a call's ${name} turn`])}
          onChange={(name) => view.choose({ _tierBy: name, _open: null })}
        />
      }
    >
      <Loaded query={query}>{({ tiers }) => <TierTable tiers={tiers} basis={basis} />}</Loaded>
      {open && <TierCalls key={open.tier} tier={open} basis={basis} />}
    </Panel>
  );
}

const ShareCell = ({ part, whole, noun }: { part: number; whole: number; noun: string }): ReactNode => (
  <td className="number">
    {whole === 0 ? (
      <NotReported />
    ) : (
      <>
        {formatShare(part / whole)} <Small>of {countOf(whole, noun)}</Small>
      </>
    )}
  </td>
);

function TierTable({ tiers, basis }: { tiers: Tier[]; basis: TierBasis }): ReactNode {
  const scoreNames = [...new Set(tiers.flatMap(({ scores }) => scores.map(({ name }) => name)))].sort();
  const hasReasons = tiers.some(({ endReasons }) => endReasons.length > 0);
  return (
    <>
      <Scrolling label="Latency tiers">
        <table className={styles.tiers}>
          <thead>
            <tr>
              <th scope="col">{basis === "median" ? "Median" : "Slowest"} turn</th>
              <Heading name="Accuracy">
                The share of judged turns that were clean. Dead air and collisions come from slowness, so they lower it
                in the slow tiers by definition.
              </Heading>
              <Heading name="Overlap">Judged turns in which both spoke at once: cut-offs and collisions.</Heading>
              <Heading name="Barge-ins">Answers that the user interrupted, where the source can tell.</Heading>
              <Heading name="Call length">
                The median, in minutes and seconds, from the first turn to the end of the last. Only calls that are
                known to be over have one.
              </Heading>
              <Heading name="Hang-ups">Calls that ended on an unanswered turn, of those whose ending is known.</Heading>
              {scoreNames.map((name) => (
                <Heading key={name} name={name}>
                  The mean of your own voice.score.{name}, over the calls that have it. True counts as 1.
                </Heading>
              ))}
              {hasReasons && <Heading name="End reasons">The commonest values of voice.end_reason.</Heading>}
            </tr>
          </thead>
          <tbody>
            {tiers.map((tier) => (
              <TierRow key={tier.tier} tier={tier} basis={basis} scoreNames={scoreNames} hasReasons={hasReasons} />
            ))}
          </tbody>
        </table>
      </Scrolling>
      <Notes
        notes={[
          "A call counts whole if any of its turns matches. An unanswered turn counts as slower than any other.",
          basis === "slowest" &&
            "A long call has more chances of one slow turn, which lengthens the slow tiers' calls.",
          scoreNames.length === 0 && "No call has a score. Set voice.score.* on the conversation to see yours here.",
        ]}
      />
    </>
  );
}

function TierRow({
  tier,
  basis,
  scoreNames,
  hasReasons,
}: {
  tier: Tier;
  basis: TierBasis;
  scoreNames: string[];
  hasReasons: boolean;
}): ReactNode {
  const { turnTaking, lengthMs } = tier;
  const { outcomes, judged } = turnTaking;
  return (
    <tr>
      <th scope="row">
        <Opener list={listOf(tier)}>{TIER_LABELS[tier.tier]}</Opener> <Small>{countOf(tier.calls, "call")}</Small>
      </th>
      <ShareCell part={outcomes.clean} whole={judged} noun="turn" />
      <ShareCell part={outcomes.cut_off + outcomes.collision} whole={judged} noun="turn" />
      <ShareCell part={tier.answersBargedInto} whole={tier.answers} noun="answer" />
      <td className="number">
        {lengthMs.p50 === null ? <i className="muted">none over yet</i> : clockTime(lengthMs.p50)}{" "}
        {lengthMs.count > 0 && <Small>{countOf(lengthMs.count, "call")}</Small>}
      </td>
      {basis === "slowest" && tier.tier !== "unanswered" ? (
        <td className="number muted">under {TIER_LABELS.unanswered}</td>
      ) : (
        <ShareCell part={tier.hangUps} whole={tier.endingsKnown} noun="call" />
      )}
      {scoreNames.map((name) => {
        const score = tier.scores.find((candidate) => candidate.name === name);
        return (
          <td key={name} className="number">
            {score ? formatScore(score.mean) : <NotReported />} {score && <Small>{countOf(score.calls, "call")}</Small>}
          </td>
        );
      })}
      {hasReasons && (
        <td className="number">
          {tier.endReasons.length === 0 && <NotReported />}
          {tier.endReasons.slice(0, REASONS_SHOWN).map(({ reason, calls }) => (
            <Small key={reason}>
              {reason} × {formatCount(calls)}
            </Small>
          ))}
        </td>
      )}
    </tr>
  );
}
