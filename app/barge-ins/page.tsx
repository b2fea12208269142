import type { Metadata } from "next";
import type { ReactNode } from "react";
import { BargeIns } from "../../components/turn-taking/barge-ins";

export const metadata: Metadata = { title: "Barge-ins" };

export default function BargeInsPage(): ReactNode {
  return <BargeIns />;
}
