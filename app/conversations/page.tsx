import type { Metadata } from "next";
import type { ReactNode } from "react";
import { ConversationList } from "../../components/lists/conversation-list";

export const metadata: Metadata = { title: "Conversations" };

export default function ConversationsPage(): ReactNode {
  return <ConversationList />;
}
