import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SloList } from "../../components/slo/slo-list";

export const metadata: Metadata = { title: "SLOs" };

export default function SlosPage(): ReactNode {
  return <SloList />;
}
