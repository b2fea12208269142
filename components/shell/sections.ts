import { ChartNoAxesGantt, Gauge, MessagesSquare, Phone, ShieldCheck, TrendingUp, type LucideIcon } from "lucide-react";

export interface Page {
  path: string;
  title: string;
  /** Other words that people look for it by. */
  keywords: string;
  /** The page of one of the things that it lists. */
  detail?: string;
}

export interface Section {
  title: string;
  question: string;
  icon: LucideIcon;
  pages: [Page, ...Page[]];
}

export const SECTIONS: Section[] = [
  {
    title: "Overview",
    question: "Is anything wrong?",
    icon: Gauge,
    pages: [{ path: "/", title: "Overview", keywords: "home now health wall" }],
  },
  {
    title: "Latency",
    question: "Where does the time go?",
    icon: ChartNoAxesGantt,
    pages: [
      { path: "/budget/", title: "Latency budget", keywords: "p99 breakdown stages heatmap" },
      { path: "/why/", title: "Why slow?", keywords: "cause changes regression spike" },
      { path: "/providers/", title: "Providers", keywords: "vendor model asr stt llm tts errors" },
      { path: "/gpu/", title: "GPU queueing", keywords: "engine vllm capacity replicas" },
    ],
  },
  {
    title: "Conversation quality",
    question: "Does it take turns well?",
    icon: MessagesSquare,
    pages: [
      { path: "/turn-taking/", title: "Turn-taking", keywords: "accuracy endpointing gaps dead air cut off" },
      { path: "/barge-ins/", title: "Barge-ins", keywords: "interruptions overlap backchannel" },
    ],
  },
  {
    title: "Calls",
    question: "What happened on a call?",
    icon: Phone,
    pages: [
      { path: "/conversations/", title: "Conversations", keywords: "calls search phone", detail: "/conversation/" },
      { path: "/turns/", title: "Turns", keywords: "slowest traces export", detail: "/turn/" },
    ],
  },
  {
    title: "Reliability",
    question: "Are we meeting our SLOs?",
    icon: ShieldCheck,
    pages: [
      { path: "/slos/", title: "SLOs", keywords: "objectives error budget burn rate", detail: "/slo/" },
      { path: "/alerts/", title: "Alerts", keywords: "incidents channels silence pages" },
    ],
  },
  {
    title: "Trends",
    question: "Is it better, or cheaper?",
    icon: TrendingUp,
    pages: [
      { path: "/compare/", title: "Compare", keywords: "release version canary period" },
      { path: "/cost/", title: "Cost", keywords: "spend price tokens usage" },
    ],
  },
];

export const SOURCES: Page = { path: "/sources/", title: "Sources", keywords: "coverage spans", detail: "/connect/" };
export const CONNECT: Page = { path: "/connect/", title: "Connect an agent", keywords: "set-up install" };
