import type { Metadata } from "next";
import type { ReactNode } from "react";
import { TurnTaking } from "../../components/turn-taking/turn-taking";

export const metadata: Metadata = { title: "Turn-taking" };

export default function TurnTakingPage(): ReactNode {
  return <TurnTaking />;
}
