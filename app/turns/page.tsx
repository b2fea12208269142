import type { Metadata } from "next";
import type { ReactNode } from "react";
import { SlowestTurns } from "../../components/slowest-turns";

export const metadata: Metadata = { title: "Slowest turns" };

export default function TurnsPage(): ReactNode {
  return <SlowestTurns />;
}
