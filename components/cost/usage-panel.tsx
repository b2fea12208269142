import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf, formatCount } from "../../lib/base/wording";
import type { ModelCost } from "../../lib/cost/cost";
import { needs } from "../../lib/cost/prices";
import type { Measure } from "../../lib/cost/usage";
import { atLeast, describePrice, formatDuration, formatQuantity } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { Notes, NotReported, Panel } from "../ui/panel";
import { StageName } from "../ui/stage";
import { Detail, Table, type Column } from "../ui/table";
import { ModelLink, modelsOf } from "./models-panel";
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
  const reported = COLUMNS.filter((column) =>
    models.some((row) => row.usage[column.measure].total !== null || isNeeded(row, column)),
  );
  return (
    <Panel
      title="Usage"
      about={`Every request counts, cancelled ones too. ≥ means that some did not report the figure. ${hasGpus ? GPU_NOTE : ""}`}
    >
      <Table
        label="Usage by model"
        folds
        rows={PROVIDER_STAGES.flatMap((stage) => modelsOf(models, stage))}
        columns={[
          { title: "Model and provider", kind: "name", cell: (row) => <ModelLink row={row} /> },
          { title: "Stage", cell: ({ stage }) => <StageName stage={stage} /> },
          { title: "Requests", kind: "number", cell: ({ requests }) => formatCount(requests) },
          ...reported.map((column): Column<ModelCost> => ({
            title: column.title,
            kind: "number",
            cell: (row) => <Usage row={row} {...column} />,
          })),
          hasGpus && {
            title: "GPU hours",
            kind: "number",
            cell: (row) =>
              row.gpuHours !== null &&
              atLeast(gpuHours.format(row.gpuHours), row.usage.runningMs.requests < row.requests),
          },
          {
            title: "Price",
            kind: "number",
            cell: ({ price }) =>
              price ? describePrice(price, currency).map((text) => <Detail key={text}>{text}</Detail>) : <Unpriced />,
          },
        ]}
      />
      <Notes notes={[isScaled && "Usage is scaled up by each service's sampleRate. Requests are as received."]} />
    </Panel>
  );
}

const isNeeded = ({ price }: ModelCost, { measure }: { measure: Measure }): boolean =>
  price !== null && needs(price, measure);

function Usage({ row, measure, usualIn }: { row: ModelCost } & (typeof COLUMNS)[number]): ReactNode {
  const { total, requests } = row.usage[measure];
  if (total === null) return (usualIn.includes(row.stage) || isNeeded(row, { measure })) && <NotReported />;
  return (
    <span title={`Reported by ${formatCount(requests)} of ${countOf(row.requests, "request")}`}>
      {atLeast(measure.endsWith("Ms") ? formatDuration(total) : formatQuantity(total), requests < row.requests)}
    </span>
  );
}
