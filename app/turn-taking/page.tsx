import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TurnTaking } from "../../components/quality/turn-taking";

export const metadata: Metadata = { title: "Turn-taking" };

export default function TurnTakingPage(): ReactNode {
  return <TurnTaking />;
}
