import type { Metadata } from "next";
import type { ReactNode } from "react";
import { LatencyBudget } from "../../components/budget/latency-budget";

export const metadata: Metadata = { title: "Latency budget" };

export default function BudgetPage(): ReactNode {
  return <LatencyBudget />;
}
