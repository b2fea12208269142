import type { Metadata } from "next";

export const metadata: Metadata = { title: "Connect your agent" };

/** The shell shows the set-up screen here, as it does for other pages on an empty server. */
export default function ConnectPage(): null {
  return null;
}
