import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TurnList } from "../../components/lists/turn-list";

export const metadata: Metadata = { title: "Turns" };

export default function TurnsPage(): ReactNode {
  return <TurnList />;
}
