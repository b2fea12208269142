import { Menu, Plug } from "lucide-react";
import { usePathname } from "next/navigation";
import { useState, type ReactNode } from "react";
import { Account } from "../access/account";
import { clearing, keeping } from "../charts/selection";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { formatAge } from "../ui/time";
import { Badge } from "../ui/verdict";
import { Palette } from "./palette";
import { SECTIONS, SOURCES, type Page } from "./sections";
import styles from "./shell.module.css";

/** The pages whose charts show a selection. */
const SELECTING = ["/", "/budget/", "/why/", "/providers/", "/gpu/", "/turn-taking/", "/barge-ins/", "/cost/"];

export const Brand = (): ReactNode => (
  <span className={styles.brand}>
    <svg viewBox="0 0 24 24" aria-hidden>
      <rect x="1" y="4" width="11" height="6" rx="3" fill="var(--speech)" />
      <rect x="12" y="14" width="11" height="6" rx="3" fill="var(--accent)" />
    </svg>
    Turnscope
  </span>
);

export function Freshness(): ReactNode {
  const { data: status, dataUpdatedAt, isError } = useApi("status");
  return (
    <span className={`row tight small ${styles.freshness}`}>
      {status?.simulated && <Badge tone="caution">Simulated data</Badge>}
      {status?.lastTurnAt && !isError && (
        <span>Last turn {formatAge(dataUpdatedAt - Date.parse(status.lastTurnAt))}</span>
      )}
    </span>
  );
}

export function Sidebar(): ReactNode {
  const [view, pathname] = [useView(), usePathname()];
  const [isOpen, setIsOpen] = useState(false);
  const firing = useApi("alerts").data?.alerts.filter(({ state }) => state === "firing").length ?? 0;
  const isHere = ({ path, detail }: Page): boolean => pathname === path || pathname === detail;
  const linkTo = ({ path }: Page): string =>
    view.link(path, SELECTING.includes(path) && SELECTING.includes(pathname) ? keeping(view) : clearing(view));
  const current = (page: Page): "page" | undefined => (isHere(page) ? "page" : undefined);
  return (
    <header className={styles.sidebar} data-open={isOpen || undefined}>
      <Link href={view.link("/", clearing(view))}>
        <Brand />
      </Link>
      <Palette />
      <button className={styles.menu} aria-label="Menu" aria-expanded={isOpen} onClick={() => setIsOpen(!isOpen)}>
        <Menu />
      </button>
      <nav aria-label="Views" className={styles.nav} onClick={() => setIsOpen(false)}>
        {SECTIONS.map(({ title, question, icon: Icon, pages }) => (
          <div key={title} className={styles.section} data-current={pages.some(isHere) || undefined}>
            <Link href={linkTo(pages[0])} aria-current={pages.length === 1 ? current(pages[0]) : undefined}>
              <Icon />
              <span>
                {title} {pages[0].path === "/slos/" && firing > 0 && <Badge tone="bad">{`${firing} firing`}</Badge>}
                <small>{question}</small>
              </span>
            </Link>
            {pages.length > 1 && (
              <div className={styles.pages}>
                {pages.map((page) => (
                  <Link key={page.path} href={linkTo(page)} aria-current={current(page)}>
                    {page.title}
                  </Link>
                ))}
              </div>
            )}
          </div>
        ))}
        <div className={`${styles.section} ${styles.last}`}>
          <Link href={linkTo(SOURCES)} aria-current={current(SOURCES)}>
            <Plug /> {SOURCES.title}
          </Link>
        </div>
      </nav>
      <div className={styles.foot}>
        <Freshness />
        <Account />
      </div>
    </header>
  );
}
