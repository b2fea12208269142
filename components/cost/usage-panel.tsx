import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount } from "../../lib/base/wording";
import type { ModelCost } from "../../lib/cost/cost";
import { needs } from "../../lib/cost/prices";
import type { Measure } from "../../lib/cost/usage";
import { atLeast, describePrice, formatDuration, formatQuantity } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { Notes, NotReported, NumberHeadings, Panel, Scrolling } from "../ui/panel";
import { StageName } from "../ui/stage";
import styles from "./cost.module.css";
import { keyOf, ModelLink, modelsOf } from "./models-panel";
import { Unpriced } from "./money";

/** Outside the stages where a measure is usual, its absence is nothing to remark on. */
const COLUMNS: { measure: Measure; title: string; usualIn: readonly ProviderStage[] }[] = [
  { measure: "inputTokens", title: "Input tokens", usualIn: ["llm"] },
  { measure: "cachedTokens", title: "Of them cached", usualIn: ["llm"] },
  { measure: "outputTokens", title: "Output tokens", usualIn: ["llm"] },
  { measure: "characters", title: "Characters", usualIn: ["tts"] },
  { measure: "audioMs", title: "Audio", usualIn: ["asr", "tts"] },
  { measure: "runningMs", title: "Running", usualIn: PROVIDER_STAGES },
];

const GPU_NOTE =
  "Requests that share a batch each count their whole running time, less any reported queue. GPU hours are that time ÷ the price list's requestsPerGpu (1 unless set), and leave out idle GPUs.";

const gpuHours = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function UsagePanel({ models, currency, isScaled }: ReplyOf<"cost">): ReactNode {
  const hasGpus = models.some((row) => row.gpuHours !== null);
  const notes = [
    hasGpus && GPU_NOTE,
    isScaled && "Usage is scaled up by each service's sampleRate. Requests are as received.",
  ];
  return (
    <Panel title="Usage" hint="Every request counts, cancelled ones too. ≥ means that some did not report the figure.">
      <Scrolling label="Usage by model">
        <table className={styles.figures}>
          <thead>
            <tr>
              <th>Model and provider</th>
              <th>Stage</th>
              <NumberHeadings
                titles={["Requests", ...COLUMNS.map(({ title }) => title), ...(hasGpus ? ["GPU hours"] : []), "Price"]}
              />
            </tr>
          </thead>
          <tbody>
            {PROVIDER_STAGES.flatMap((stage) => modelsOf(models, stage)).map((row) => (
              <tr key={keyOf(row)}>
                <th scope="row">
                  <ModelLink row={row} />
                </th>
                <td>
                  <StageName stage={row.stage} />
                </td>
                <td className="number">{formatCount(row.requests)}</td>
                {COLUMNS.map((column) => (
                  <UsageCell key={column.measure} row={row} {...column} />
                ))}
                {hasGpus && (
                  <td className="number">
                    {row.gpuHours !== null &&
                      atLeast(gpuHours.format(row.gpuHours), row.usage.runningMs.requests < row.requests)}
                  </td>
                )}
                <td className="number">
                  {row.price ? (
                    describePrice(row.price, currency).map((text) => (
                      <div key={text} className={styles.detail}>
                        {text}
                      </div>
                    ))
                  ) : (
                    <Unpriced />
                  )}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </Scrolling>
      <Notes notes={notes} />
    </Panel>
  );
}

function UsageCell({ row, measure, usualIn }: { row: ModelCost } & (typeof COLUMNS)[number]): ReactNode {
  const { total, requests } = row.usage[measure];
  if (total === null) {
    const isMissed = usualIn.includes(row.stage) || (row.price !== null && needs(row.price, measure));
    return <td className={`number ${styles.detail}`}>{isMissed && <NotReported />}</td>;
  }
  return (
    <td className="number" title={`Reported by ${formatCount(requests)} of ${countOf(row.requests, "request")}`}>
      {atLeast(measure.endsWith("Ms") ? formatDuration(total) : formatQuantity(total), requests < row.requests)}
    </td>
  );
}
