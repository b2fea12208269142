import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Conversation } from "../../components/detail/conversation";

export const metadata: Metadata = { title: "Conversation" };

export default function ConversationPage(): ReactNode {
  return <Conversation />;
}
