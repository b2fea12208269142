"use client";
import Link from "next/link";
import type { ReactNode } from "react";
import type { Comparison } from "../../lib/analysis/comparison";
import { comparisonCaveats, comparisonSentences } from "../../lib/analysis/comparison-wording";
import { conditionLabel, countOf } from "../../lib/base/wording";
import { SampleNote } from "../changes/change-list";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { PageHeading } from "../shell/page-heading";
import { NoMatches } from "../ui/no-matches";
import { Loaded, Notice, Panel } from "../ui/panel";
import { formatMoment } from "../ui/time";
import styles from "./analysis.module.css";
import { Answer } from "./answer";
import { ComparisonTable, SIDES, type Side, type SideName } from "./comparison-table";
import { PairPicker, pairIn, type Pair } from "./pair-picker";

export function CompareView(): ReactNode {
  const view = useView();
  const likely = useApi("likelyPairs", view.filter, { refresh: "calm" });
  return (
    <>
      <PageHeading title="Compare" />
      <Loaded query={likely}>
        {({ pairs }) => {
          const pair = pairIn(view, pairs);
          return (
            <>
              <PairPicker pair={pair} likely={pairs} />
              {/* The last pair's figures must never stand under this one's names. */}
              <Result key={JSON.stringify(pair)} pair={pair} />
            </>
          );
        }}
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
      detail: [from, to].map((at) => at && formatMoment(at, view.timeZone)).join(" to "),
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
            : comparisonSentences(comparison, "the baseline period", "This period");
        const caveats = comparisonCaveats(comparison);
        return (
          <div aria-busy={answer.isPlaceholderData} className={`stack ${styles.result}`}>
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
              hint="The candidate less the baseline. A difference is real when its interval, worked out by call, stays clear of the zero line."
            >
              <dl className={styles.sides}>
                {SIDES.map((name) => (
                  <div key={name}>
                    <dt className="muted">{name === "baseline" ? "Baseline" : "Candidate"}</dt>
                    <dd>
                      <strong>{sides[name].detail ?? sides[name].label}</strong>{" "}
                      <Link href={view.turnsLink(sides[name].turns)} prefetch={false}>
                        {countOf(comparison[name].turns, "turn")} in {countOf(comparison[name].calls, "call")}
                      </Link>
                    </dd>
                  </div>
                ))}
              </dl>
              {!empty && <ComparisonTable comparison={comparison} sides={sides} />}
            </Panel>
          </div>
        );
      }}
    </Loaded>
  );
}
