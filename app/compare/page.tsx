import type { Metadata } from "next";
import type { ReactNode } from "react";
import { CompareView } from "../../components/analysis/compare";

export const metadata: Metadata = { title: "Compare" };

export default function ComparePage(): ReactNode {
  return <CompareView />;
}
