import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { providerCosts } from "../../lib/cost/cost";
import { Panel } from "../ui/panel";
import { Table } from "../ui/table";
import { costColumns } from "./money";

export const ProvidersPanel = ({ models, currency }: ReplyOf<"cost">): ReactNode => (
  <Panel title="By provider" about="Each provider's models added up, to compare with its bill.">
    <Table<ReturnType<typeof providerCosts>[number]>
      label="Cost by provider"
      folds
      rows={providerCosts(models)}
      columns={[
        { title: "Provider", kind: "name", cell: ({ provider }) => provider ?? "Not named" },
        ...costColumns(currency),
      ]}
    />
  </Panel>
);
