import type { Metadata } from "next";
import type { ReactNode } from "react";
import { QueueingView } from "../../components/queueing/queueing-view";

export const metadata: Metadata = { title: "GPU queueing" };

export default function GpuPage(): ReactNode {
  return <QueueingView />;
}
