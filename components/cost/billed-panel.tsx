import type { ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import { formatCount } from "../../lib/base/wording";
import { formatMoney } from "../../lib/cost/wording";
import { serviceLabel } from "../../lib/overview/now";
import { Panel } from "../ui/panel";
import { Table } from "../ui/table";

export const BilledPanel = ({ billed }: Pick<ReplyOf<"cost">, "billed">): ReactNode =>
  billed.length > 0 && (
    <Panel
      title="Charged by hosted platforms"
      about="As each call's report gives it. It needs no price list, and is in no other figure here."
    >
      <Table
        label="Charged by hosted platforms"
        rows={billed}
        columns={[
          { title: "Service", cell: ({ service }) => serviceLabel(service) },
          { title: "Calls with a price", kind: "number", cell: ({ calls }) => formatCount(calls) },
          { title: "Per call", kind: "number", cell: ({ usd, calls }) => formatMoney(usd / calls, "USD") },
          { title: "Total", kind: "number", cell: ({ usd }) => formatMoney(usd, "USD") },
        ]}
      />
    </Panel>
  );
