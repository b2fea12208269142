import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Link } from "../components/ui/link";
import { Empty } from "../components/ui/panel";

export const metadata: Metadata = { title: "Not found" };

// Next's own page brings an inline style sheet, which the content security policy refuses.
export default function NotFound(): ReactNode {
  return (
    <Empty>
      <h1>There is no such page</h1>
      <Link href="/">Go to the overview</Link>
    </Empty>
  );
}
