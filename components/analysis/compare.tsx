"use client";
import { useEffect, type ReactNode } from "react";
import type { Comparison } from "../../lib/analysis/comparison";
import { comparisonCaveats, comparisonSentences } from "../../lib/analysis/comparison-wording";
import { conditionLabel, countOf } from "../../lib/base/wording";
import { SampleNote } from "../changes/change-list";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { Figure } from "../ui/link";
import { NoMatches } from "../ui/no-matches";
import { Notice } from "../ui/notice";
import { Loaded, Panel } from "../ui/panel";
import { formatStretch } from "../ui/time";
import { Answer } from "../ui/verdict";
import { ComparisonTable, SIDES, type Side, type SideName } from "./comparison-table";
import { comparing, PairPicker, pairIn, type Pair } from "./pair-picker";

export function CompareView(): ReactNode {
  const view = useView();
  const likely = useApi("likelyPairs", view.filter, { refresh: "calm" });
  const pairs = likely.isPlaceholderData ? undefined : likely.data?.pairs;
  const pair = pairIn(view, pairs ?? []);
  const isSettled = view.get("_by") !== null && !(pair && view.get(pair.name) !== null);
  // The address names the pair, since a later release would change the default. A filter on what is compared cannot apply.
  useEffect(() => {
    if (!pairs || isSettled) return;
    const named = view.get("_by") === null && comparing(pair);
    view.choose({ ...named, ...(pair && { [pair.name]: null }) }, "replace");
  });
  return (
    <>
      <PageHeading title="Compare" resets={{ ...comparing(null), _by: null }} />
      <Loaded query={likely}>
        {(data) =>
          isSettled && (
            <>
              <PairPicker pair={pair} likely={data.pairs} />
              {/* The last pair's figures must never stand under this one's names. */}
              <Result key={JSON.stringify(pair)} pair={pair} />
            </>
          )
        }
      </Loaded>
    </>
  );
}

function Result({ pair }: { pair: Pair | null }): ReactNode {
  const view = useView();
  const groups = pair
    ? { compareBy: pair.name, baselineValue: pair.baseline, candidateValue: pair.candidate }
    : { baselineFrom: view.get("_baselineFrom") };
  const answer = useApi("comparison", { ...view.filter, ...groups }, { refresh: "calm" });
  const sideOf = (comparison: Comparison, name: SideName): Side => {
    if (pair) return { label: pair[name] || "none", turns: { [pair.name]: pair[name] } };
    const { from, to } = comparison[name];
    return {
      label: name === "baseline" ? "Baseline period" : "This period",
      detail: from && to ? formatStretch(from, to, view.timeZone) : undefined,
      turns: { from, to },
    };
  };
  return (
    <Loaded query={answer}>
      {(comparison) => {
        if (comparison.baseline.turns + comparison.candidate.turns === 0) return <NoMatches />;
        const sides = { baseline: sideOf(comparison, "baseline"), candidate: sideOf(comparison, "candidate") };
        const empty = SIDES.find((name) => comparison[name].turns === 0);
        const sentences = empty
          ? [`The ${empty} has no turns.`, "Choose another one, or change the range."]
          : pair
            ? comparisonSentences(
                comparison,
                `“${sides.baseline.label}”`,
                `“${conditionLabel(pair.name, [pair.candidate])}”`,
              )
            : comparisonSentences(comparison, "the baseline period", "“This period”");
        const caveats = comparisonCaveats(comparison);
        return (
          <>
            <Answer sentences={sentences} />
            <SampleNote {...comparison} />
            {!empty && caveats.length > 0 && (
              <Notice title="These groups were not measured alike">
                {caveats.map((caveat) => (
                  <li key={caveat}>{caveat}</li>
                ))}
              </Notice>
            )}
            <Panel
              title="Differences"
              about="The candidate minus the baseline. A difference is significant when its confidence interval, computed by call, stays clear of the zero line."
            >
              <dl className="row" style={{ columnGap: "2.5rem", overflowWrap: "anywhere" }}>
                {SIDES.map((name) => (
                  <div key={name}>
                    <dt className="small">{name === "baseline" ? "Baseline" : "Candidate"}</dt>
                    <dd>
                      <strong>{sides[name].detail ?? sides[name].label}</strong>{" "}
                      <Figure to={view.turns(sides[name].turns, comparison[name].turns)}>
                        {countOf(comparison[name].turns, "turn")}
                      </Figure>{" "}
                      in {countOf(comparison[name].calls, "call")}
                    </dd>
                  </div>
                ))}
              </dl>
              {!empty && <ComparisonTable comparison={comparison} sides={sides} />}
            </Panel>
          </>
        );
      }}
    </Loaded>
  );
}
