import type { Metadata } from "next";
import type { ReactNode } from "react";
import "@fontsource-variable/inter";
// First, so that the components' own styles win over it.
import "./theme.css";
import { Shell } from "../components/shell/shell";
import { SNIPPETS } from "./snippets";

export const metadata: Metadata = { title: { default: "Turnscope", template: "%s · Turnscope" } };

export default function Layout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en">
      <body>
        <Shell snippets={SNIPPETS}>{children}</Shell>
      </body>
    </html>
  );
}
