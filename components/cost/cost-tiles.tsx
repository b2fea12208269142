import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { isPresent, sum } from "../../lib/base/collections";
import { MINUTE_MS } from "../../lib/base/duration";
import { countOf, formatCount, formatShare } from "../../lib/base/wording";
import type { Unit } from "../../lib/cost/cost";
import type { Measure } from "../../lib/cost/usage";
import { atLeast, formatDuration, formatMoney, formatQuantity, UNIT_LABELS } from "../../lib/cost/wording";
import type { ProviderStage } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { Figure } from "../ui/link";
import { Tile, Tiles } from "../ui/tile";

export function CostTiles(report: ReplyOf<"cost">): ReactNode {
  const view = useView();
  const { cost, currency, turns, pricedTurns, cleanTurns, callMinutes, isScaled } = report;
  const figure = (unit: Unit): { label: string; value: string | null } => ({
    label: UNIT_LABELS[unit],
    value: cost[unit] === null ? null : atLeast(formatMoney(cost[unit], currency), cost.isLowerBound),
  });
  return (
    <Tiles>
      <Tile
        {...figure("perTurn")}
        about="What the ASR, LLM and TTS requests cost, discarded ones included, divided by all turns."
      >
        over <Figure to={view.turns({}, turns)}>{countOf(turns, "turn")}</Figure>
      </Tile>
      <Tile
        {...figure("perCallMinute")}
        about="The same cost, divided by the calls' length, from the first turn's start to the last one's end."
      >
        over {formatDuration(callMinutes * MINUTE_MS)} of calls
      </Tile>
      <Tile
        {...figure("perCleanTurn")}
        about="The cost of all turns, divided by the clean ones alone: what a turn that went well costs once the bad ones are paid for. Answers whose outcome is unknown are left out."
      >
        over <Figure to={view.turns({ outcome: "clean" }, cleanTurns)}>{countOf(cleanTurns, "clean turn")}</Figure>
      </Tile>
      <Tile
        {...figure("total")}
        about="Usage × your price list, for this range and these filters. It leaves out tools, telephony and idle GPUs."
      >
        {[cost.isLowerBound && "a lower bound", isScaled && "scaled up by sampleRate"].filter(Boolean).join(", ") ||
          "in this range"}
      </Tile>
      <Tile
        label="Fully priced"
        value={formatShare(pricedTurns / turns)}
        about="The turns whose every request has a price and reported the usage that it needs. Below 100%, amounts are lower bounds, marked ≥."
      >
        {pricedTurns === turns ? (
          "every turn"
        ) : (
          <a href="#not-priced" style={{ textDecoration: "underline" }}>
            {countOf(turns - pricedTurns, "turn")} not: see why
          </a>
        )}
      </Tile>
    </Tiles>
  );
}

const USAGE_TILES: { label: string; stage: ProviderStage; measure: Measure; about: string }[] = [
  { label: "Audio recognised", stage: "asr", measure: "audioMs", about: "The audio sent to ASR." },
  { label: "Input tokens", stage: "llm", measure: "inputTokens", about: "The LLM's prompts, cached tokens included." },
  { label: "Output tokens", stage: "llm", measure: "outputTokens", about: "What the LLM wrote, reasoning included." },
  { label: "Characters spoken", stage: "tts", measure: "characters", about: "The text sent to TTS." },
];

export function UsageTiles({ models }: ReplyOf<"cost">): ReactNode {
  return (
    <Tiles>
      {USAGE_TILES.map(({ stage, measure, ...tile }) => {
        const rows = models.filter((row) => row.stage === stage);
        const totals = rows.map(({ usage }) => usage[measure].total).filter(isPresent);
        const [all, reporting] = [
          sum(rows.map((row) => row.requests)),
          sum(rows.map(({ usage }) => usage[measure].requests)),
        ];
        const format = measure === "audioMs" ? formatDuration : formatQuantity;
        return (
          <Tile
            key={tile.label}
            {...tile}
            value={totals.length > 0 ? atLeast(format(sum(totals)), reporting < all) : null}
          >
            from {reporting < all && `${formatCount(reporting)} of `}
            {countOf(all, "request")}
          </Tile>
        );
      })}
    </Tiles>
  );
}
