"use client";
import { QueryClientProvider } from "@tanstack/react-query";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { Suspense, useEffect, useState, type ReactNode } from "react";
import { mayActAs } from "../../lib/access/roles";
import { describeProblem } from "../../lib/spans/problems";
import { unknownDimensionAdvice } from "../../lib/turns/dimension-names";
import { Account } from "../access/account";
import { createQueryClient, useSession } from "../access/session";
import { SignIn } from "../access/sign-in";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Notice } from "../ui/panel";
import { formatAge } from "../ui/time";
import styles from "./shell.module.css";

/** In groups: speed, promises, turn-taking, the calls themselves, and the rest. */
const PAGES = [
  {
    "/": "Overview",
    "/budget/": "Latency budget",
    "/why/": "Why slow?",
    "/providers/": "Providers",
    "/gpu/": "GPU queueing",
  },
  { "/slos/": "SLOs", "/alerts/": "Alerts" },
  { "/turn-taking/": "Turn-taking", "/barge-ins/": "Barge-ins" },
  { "/turns/": "Turns", "/conversations/": "Conversations" },
  { "/compare/": "Compare", "/cost/": "Cost", "/sources/": "Sources" },
] as const;

const BRAND = (
  <>
    <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden>
      <rect x="1" y="4" width="11" height="6" rx="3" fill="var(--speech)" />
      <rect x="12" y="14" width="11" height="6" rx="3" fill="var(--accent)" />
    </svg>
    Turnscope
  </>
);

export function Shell({ children }: { children: ReactNode }): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <Suspense>
        <SignedIn>
          <a href="#content" className={styles.skip}>
            Skip to the content
          </a>
          <Header />
          <main id="content" className={`stack ${styles.page}`}>
            <Page>{children}</Page>
          </main>
        </SignedIn>
      </Suspense>
    </QueryClientProvider>
  );
}

/** If the server cannot say who is asking, the page is shown, and its panels say what is wrong. */
function SignedIn({ children }: { children: ReactNode }): ReactNode {
  const { data: session, isFetched } = useSession();
  if (!isFetched) return null;
  if (!session || (session.caller && mayActAs(session.caller.role, "viewer"))) return children;
  return <SignIn brand={<span className={styles.brand}>{BRAND}</span>} />;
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
          {BRAND}
        </Link>
        <span className={`muted ${styles.freshness}`}>
          {status?.lastTurnAt && !isError && `Last turn ${formatAge(dataUpdatedAt - Date.parse(status.lastTurnAt))}`}
        </span>
        {status?.simulated && <span className={styles.simulated}>Simulated data</span>}
        <Account />
        <nav aria-label="Views" className={styles.nav}>
          {PAGES.map((group, position) => (
            <div key={position}>
              {Object.entries<string>(group).map(([path, label]) => (
                <Link
                  key={path}
                  href={view.link(path)}
                  prefetch={false}
                  aria-current={pathname === path ? "page" : undefined}
                >
                  {label}
                </Link>
              ))}
            </div>
          ))}
        </nav>
      </div>
    </header>
  );
}

/** Until the server has named its own dimensions, a page would show figures without a filter on one. */
function Page({ children }: { children: ReactNode }): ReactNode {
  const { ignored } = useView();
  const { data: status, isFetched } = useApi("status");
  const problems = status?.problems ?? [];
  if (ignored.length > 0 && !isFetched) return null;
  return (
    <>
      {status?.builderLag && (
        <Notice title="The newest turns are not shown yet">
          <li>{status.builderLag}</li>
        </Notice>
      )}
      {problems.length > 0 && (
        <Notice title="Something was wrong with what was sent in the last 24 hours">
          {problems.map((problem) => (
            <li key={problem.reason}>
              {describeProblem(problem)}. The latest: {problem.example}
            </li>
          ))}
        </Notice>
      )}
      {ignored.length > 0 && (
        <Notice title="Part of the address is ignored">
          {ignored.slice(0, 3).map((name) => (
            <li key={name}>
              {name}: {unknownDimensionAdvice(name, status?.ownDimensions ?? [])}.
            </li>
          ))}
        </Notice>
      )}
      {children}
    </>
  );
}
