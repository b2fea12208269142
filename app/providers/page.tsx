import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ProvidersView } from "../../components/providers/providers-view";

export const metadata: Metadata = { title: "Providers" };

export default function ProvidersPage(): ReactNode {
  return <ProvidersView />;
}
