import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CostView } from "../../components/cost/cost-view";

export const metadata: Metadata = { title: "Cost" };

export default function CostPage(): ReactNode {
  return <CostView />;
}
