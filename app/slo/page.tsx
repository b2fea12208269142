import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SloDetail } from "../../components/slo/slo-detail";

export const metadata: Metadata = { title: "SLO" };

export default function SloPage(): ReactNode {
  return <SloDetail />;
}
