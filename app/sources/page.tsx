import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Sources } from "../../components/sources/sources";

export const metadata: Metadata = { title: "Sources" };

export default function SourcesPage(): ReactNode {
  return <Sources />;
}
