import type { UseQueryResult } from "@tanstack/react-query";
import Link from "next/link";
import { useId, type ReactNode } from "react";
import { NOT_REPORTED } from "../../lib/base/wording";
import styles from "./panel.module.css";

interface PanelProps {
  title: string;
  /** What the figures mean, in a line. */
  hint?: string;
  aside?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, hint, aside, children }: PanelProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className={`stack ${styles.panel}`}>
      <div className="row spread">
        <div>
          <h2 id={id}>{title}</h2>
          {hint && <p className={styles.hint}>{hint}</p>}
        </div>
        {aside}
      </div>
      {children}
    </section>
  );
}

/** Loading and failure never look like "no data". After a failed refresh, the last data stays, marked as stale. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Pick<UseQueryResult<Data>, "data" | "error">;
  children: (data: Data) => ReactNode;
}): ReactNode {
  const { data, error } = query;
  return (
    <>
      {error && (
        <p role="alert" className="bad">
          {error.message} {data !== undefined && "What is shown may be out of date."}
        </p>
      )}
      {data !== undefined
        ? children(data)
        : !error && <div role="status" aria-label="Loading" className={styles.loading} />}
    </>
  );
}

export const Empty = ({ children }: { children: ReactNode }): ReactNode => (
  <div className={`stack ${styles.empty}`}>{children}</div>
);

/** Its children are list items. */
export const Notice = ({ title, children }: { title: string; children: ReactNode }): ReactNode => (
  <section aria-label={title} className={styles.notice}>
    <strong>{title}</strong>
    <ul>{children}</ul>
  </section>
);

/** Leaves out those that are false. */
export function Notes({ notes }: { notes: (string | false)[] }): ReactNode {
  const shown = notes.filter((note) => note !== false);
  if (shown.length === 0) return null;
  return (
    <ul className={styles.notes}>
      {shown.map((note) => (
        <li key={note}>{note}</li>
      ))}
    </ul>
  );
}

/** Lets a wide table scroll on a phone, by keyboard too. */
export const Scrolling = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <div role="group" aria-label={label} tabIndex={0} className={styles.scrolling}>
    {children}
  </div>
);

export const Code = ({ label, children }: { label: string; children: ReactNode }): ReactNode => (
  <Scrolling label={label}>
    <pre className={styles.code}>{children}</pre>
  </Scrolling>
);

export const NumberHeadings = ({ titles }: { titles: string[] }): ReactNode =>
  titles.map((title) => (
    <th key={title} scope="col" className="number">
      {title}
    </th>
  ));

export const NotReported = (): ReactNode => <i className="muted">{NOT_REPORTED}</i>;

/** A small button that says what a figure means. */
export function Explain({ name, children }: { name: string; children: ReactNode }): ReactNode {
  const id = useId();
  return (
    <>
      <button type="button" className={styles.explain} aria-label={`About ${name}`} popoverTarget={id}>
        ?
      </button>
      <span id={id} popover="auto" className={styles.explanation}>
        <strong>{name}</strong> {children}
      </span>
    </>
  );
}

interface TileProps {
  label: string;
  /** Null when it is not reported. */
  value: string | null;
  tone?: "bad";
  /** What the figure means. */
  about?: string;
  /** Leads to the turns behind it. */
  href?: string;
  children?: ReactNode;
}

export const Tiles = ({ children }: { children: ReactNode }): ReactNode => (
  <div className={styles.tiles}>{children}</div>
);

export const Tile = ({ label, value, tone, about, href, children }: TileProps): ReactNode => (
  <div role="group" aria-label={label} className={`${styles.panel} ${styles.tile}`}>
    <span className="muted">
      {label} {about && <Explain name={label}>{about}</Explain>}
    </span>
    {value === null ? (
      <span className={styles.unreported}>{NOT_REPORTED}</span>
    ) : (
      <strong className={`${styles.figure} ${tone ?? ""}`}>
        {href ? (
          <Link href={href} prefetch={false}>
            {value}
          </Link>
        ) : (
          value
        )}
      </strong>
    )}
    <span className={styles.hint}>{children}</span>
  </div>
);
