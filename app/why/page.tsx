import type { Metadata } from "next";
import type { ReactNode } from "react";
import { WhySlowView } from "../../components/analysis/why-slow";

export const metadata: Metadata = { title: "Why slow?" };

export default function WhySlowPage(): ReactNode {
  return <WhySlowView />;
}
