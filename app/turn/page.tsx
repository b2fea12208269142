import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TurnDetail } from "../../components/detail/turn-detail";

export const metadata: Metadata = { title: "Turn" };

export default function TurnPage(): ReactNode {
  return <TurnDetail />;
}
