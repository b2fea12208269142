import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TurnList } from "../../components/list/turn-list";

export const metadata: Metadata = { title: "Turns" };

export default function TurnsPage(): ReactNode {
  return <TurnList />;
}
