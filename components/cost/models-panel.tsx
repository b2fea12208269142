import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { formatShare } from "../../lib/base/wording";
import type { Cost, ModelCost } from "../../lib/cost/cost";
import { modelName, shareOf } from "../../lib/cost/wording";
import { PROVIDER_STAGES, type ProviderStage } from "../../lib/turns/turn";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Panel } from "../ui/panel";
import { StageName } from "../ui/stage";
import { Table } from "../ui/table";
import { costColumns, SplitBar } from "./money";

/** A stage's models, the most expensive first. */
export const modelsOf = (models: ModelCost[], stage: ProviderStage): ModelCost[] =>
  models.filter((row) => row.stage === stage).sort((a, b) => (b.cost.total ?? -1) - (a.cost.total ?? -1));

export function ModelLink({ row }: { row: ModelCost }): ReactNode {
  const { stage, model, provider } = row;
  const href = useView().turnsLink({ [`${stage}Model`]: model ?? "", [`${stage}Provider`]: provider ?? "" });
  return (
    <>
      <Link href={href} title={modelName(row)}>
        {modelName(row)}
      </Link>{" "}
      <span className="small">{provider}</span>
    </>
  );
}

/** A model's, a stage's, or with neither the whole. */
interface Row {
  stage?: ProviderStage;
  model?: ModelCost;
  cost: Cost;
  why?: string;
}

const whyOf = (rows: ModelCost[]): string => (rows.every(({ price }) => price) ? "usage not reported" : "unpriced");

export function ModelsPanel({ cost, stages, models, currency }: ReplyOf<"cost">): ReactNode {
  const rows = PROVIDER_STAGES.flatMap((stage): Row[] => {
    const [part, own] = [stages[stage], modelsOf(models, stage)];
    const ofModels = own.map((model) => ({ model, cost: model.cost, why: whyOf([model]) }));
    return part ? [{ stage, cost: part, why: whyOf(own) }, ...ofModels] : [];
  });
  return (
    <Panel
      title="By stage and model"
      about="Unit costs are over all turns, so the rows add up. A model leads to the turns that it answered."
    >
      <Table<Row>
        label="Cost by stage and model"
        folds
        rows={[...rows, { cost }]}
        lookOf={({ model }) => (model ? "nested" : "strong")}
        columns={[
          {
            title: "Stage, model and provider",
            kind: "name",
            cell: ({ stage, model }) =>
              model ? <ModelLink row={model} /> : stage ? <StageName stage={stage} /> : "All stages",
          },
          ...costColumns(currency),
          {
            title: cost.isLowerBound ? "Share of what is priced" : "Share",
            kind: "number",
            cell: (row) =>
              row.cost !== cost && shareOf(row.cost, cost) !== null && formatShare(shareOf(row.cost, cost)),
          },
          {
            title: "Share as a bar",
            kind: "picture",
            cell: ({ stage, cost: { total } }) =>
              stage && <SplitBar amounts={{ [stage]: total }} scale={cost.total ?? 0} currency={currency} />,
          },
        ]}
      />
    </Panel>
  );
}
