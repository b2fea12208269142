"use client";
import { QueryClient, QueryClientProvider } from "@tanstack/react-query";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { Suspense, useEffect, useState, type ReactNode } from "react";
import { describeProblem } from "../lib/problems";
import { Notice } from "./panel";
import styles from "./shell.module.css";
import { formatAge } from "./time";
import { useApi } from "./use-api";
import { useView } from "./use-view";

const PAGES = [
  { path: "/", label: "Overview" },
  { path: "/budget/", label: "Latency budget" },
  { path: "/why/", label: "Why slow?" },
  { path: "/gpu/", label: "GPU queueing" },
  { path: "/slos/", label: "SLOs" },
  { path: "/alerts/", label: "Alerts" },
  { path: "/turn-taking/", label: "Turn-taking" },
  { path: "/barge-ins/", label: "Barge-ins" },
  { path: "/turns/", label: "Turns" },
  { path: "/conversations/", label: "Conversations" },
  { path: "/compare/", label: "Compare" },
  { path: "/cost/", label: "Cost" },
  { path: "/sources/", label: "Sources" },
];

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(() => new QueryClient({ defaultOptions: { queries: { networkMode: "always" } } }));
  return (
    <QueryClientProvider client={client}>
      <Suspense>
        <a href="#content" className={styles.skip}>
          Skip to the content
        </a>
        <Header />
        <main id="content" className={`stack ${styles.page}`}>
          <Problems />
          {children}
        </main>
      </Suspense>
    </QueryClientProvider>
  );
}

function Header(): ReactNode {
  const view = useView();
  const pathname = usePathname();
  const { data: status, dataUpdatedAt, isError } = useApi("status");
  // On a phone the tabs scroll, and the current one may be out of sight.
  useEffect(() => {
    document.querySelector("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  }, [pathname]);
  return (
    <header className={styles.header}>
      <div className={`row ${styles.bar}`}>
        <Link href={view.link("/")} className={styles.brand}>
          <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden>
            <rect x="1" y="4" width="11" height="6" rx="3" fill="var(--speech)" />
            <rect x="12" y="14" width="11" height="6" rx="3" fill="var(--accent)" />
          </svg>
          Turnscope
        </Link>
        <span className={`muted ${styles.freshness}`}>
          {status?.lastTurnAt && !isError && `Last turn ${formatAge(dataUpdatedAt - Date.parse(status.lastTurnAt))}`}
        </span>
        {status?.simulated && <span className={styles.simulated}>Simulated data</span>}
        <nav aria-label="Views" className={styles.nav}>
          {PAGES.map(({ path, label }) => (
            <Link
              key={path}
              href={view.link(path)}
              prefetch={false}
              aria-current={pathname === path ? "page" : undefined}
            >
              {label}
            </Link>
          ))}
        </nav>
      </div>
    </header>
  );
}

function Problems(): ReactNode {
  const problems = useApi("status").data?.problems ?? [];
  if (problems.length === 0) return null;
  return (
    <Notice title="Not everything that was sent in the last 24 hours was taken in">
      {problems.map((problem) => (
        <li key={problem.reason}>
          {describeProblem(problem)}. The latest: {problem.example}
        </li>
      ))}
    </Notice>
  );
}
