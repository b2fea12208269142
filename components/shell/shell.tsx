"use client";
import { QueryClientProvider } from "@tanstack/react-query";
import { usePathname } from "next/navigation";
import { Suspense, useState, type ReactNode } from "react";
import { mayActAs } from "../../lib/access/roles";
import { describeProblem } from "../../lib/spans/problems";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { unknownDimensionAdvice } from "../../lib/turns/dimension-names";
import { createQueryClient, useSession } from "../access/session";
import { SignIn } from "../access/sign-in";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Connect, type Snippet } from "../sources/connect";
import { Link } from "../ui/link";
import { Notice } from "../ui/notice";
import { Verdict } from "../ui/verdict";
import { CONNECT } from "./sections";
import styles from "./shell.module.css";
import { Brand, Sidebar } from "./sidebar";

/** These have nothing to show before the first turn. The others can be of use already. */
const NEEDING_TURNS = /^\/((budget|why|providers|turn-taking|barge-ins|conversations|turns|compare|cost)\/)?$/;

interface ShellProps {
  snippets: Snippet[];
  children: ReactNode;
}

export function Shell(props: ShellProps): ReactNode {
  const [client] = useState(createQueryClient);
  return (
    <QueryClientProvider client={client}>
      <Suspense>
        <SignedIn>
          <a href="#content" className={styles.skip}>
            Skip to the content
          </a>
          <div className={styles.shell}>
            <Sidebar />
            <main id="content" className={styles.page}>
              <Page {...props} />
            </main>
          </div>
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
  return <SignIn brand={<Brand />} />;
}

/** Until the server has said what it holds, the default range and its own dimensions are not known. */
function Page({ snippets, children }: ShellProps): ReactNode {
  const [view, pathname] = [useView(), usePathname()];
  const { ignored } = view;
  const { data: status, isFetched } = useApi("status");
  const problems = status?.problems ?? [];
  const isEmpty = status?.lastTurnAt === null;
  const connects = pathname === CONNECT.path || (isEmpty && NEEDING_TURNS.test(pathname));
  if (!isFetched) return null;
  return (
    <>
      {status?.builderLag && (
        <Notice title="The newest turns are not shown yet">
          <li>{status.builderLag}</li>
        </Notice>
      )}
      {problems.length > 0 && (
        <Notice
          title="Something was wrong with what was sent in the last 24 hours"
          about={problems
            .map(({ reason }) => reason)
            .sort()
            .join()}
        >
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
      {isEmpty && !connects && (
        <Verdict
          name="Set-up"
          headline={{ tone: "unknown", label: "No turns yet", sentence: "No agent has sent a turn to this server." }}
          aside={<Link href={CONNECT.path}>Connect your agent</Link>}
        />
      )}
      {status?.onlyTestCalls && view.get(TEST_CALL_DIMENSION) === null && NEEDING_TURNS.test(pathname) && (
        <Verdict
          name="Test calls"
          headline={{
            tone: "unknown",
            label: "Only test calls",
            sentence: "Figures leave them out unless a filter asks for them.",
          }}
          aside={<Link href={view.link(pathname, { [TEST_CALL_DIMENSION]: "true" })}>Show test calls</Link>}
        />
      )}
      {connects ? <Connect snippets={snippets} status={status} /> : children}
    </>
  );
}
