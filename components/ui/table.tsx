import { Fragment, type ReactNode } from "react";
import { groupBy } from "../../lib/base/collections";
import { Explain, Scrolling } from "./panel";
import styles from "./table.module.css";

/** A cell that also takes the place of the ones after it. */
export class Across {
  constructor(
    readonly columns: number,
    readonly content: ReactNode,
  ) {}
}

export interface Column<Row> {
  title: string;
  about?: string;
  /** number: right-aligned. picture: takes the spare width, and has no heading. prose: wraps. name: a user's text, clipped. */
  kind?: "number" | "picture" | "prose" | "name";
  cell: (row: Row) => ReactNode | Across;
  sort?: { direction: "ascending" | "descending" | undefined; choose: () => void };
}

export type Columns<Row> = (Column<Row> | false | null | undefined)[];

interface TableProps<Row> {
  label: string;
  /** The first names its row. Those that are false are left out. */
  columns: Columns<Row>;
  rows: readonly Row[];
  keyOf?: (row: Row) => string;
  /** Rows with the same one stand together under it. */
  sectionOf?: (row: Row) => string;
  lookOf?: (row: Row) => "strong" | "nested" | "current" | false | undefined;
  /** On a phone each row becomes a card, so that nothing is off to the side. */
  folds?: boolean;
}

export function Table<Row>({ label, columns, rows, keyOf, sectionOf, lookOf, folds }: TableProps<Row>): ReactNode {
  const shown = columns.filter((column) => typeof column === "object" && column !== null);
  return (
    <Scrolling label={label}>
      <table className={folds ? `${styles.table} ${styles.folding}` : styles.table}>
        <thead>
          <tr>
            {shown.map((column, place) => (
              <Heading key={place} {...column} />
            ))}
          </tr>
        </thead>
        <tbody>
          {[...groupBy(rows, (row) => sectionOf?.(row) ?? "")].map(([section, own]) => (
            <Fragment key={section}>
              {section && (
                <tr className={styles.section}>
                  <th colSpan={shown.length} scope="colgroup">
                    {section}
                  </th>
                </tr>
              )}
              {own.map((row, place) => (
                <tr key={keyOf?.(row) ?? place} className={styles[lookOf?.(row) || ""]}>
                  {cellsOf(row, shown)}
                </tr>
              ))}
            </Fragment>
          ))}
        </tbody>
      </table>
    </Scrolling>
  );
}

function Heading({ title, about, kind, sort }: Omit<Column<never>, "cell">): ReactNode {
  return (
    <th scope="col" className={styles[kind ?? ""]} aria-sort={sort?.direction}>
      {sort ? (
        <button className={styles.sort} onClick={sort.choose}>
          {title}
          {sort.direction && <span aria-hidden>{sort.direction === "descending" ? "↓" : "↑"}</span>}
        </button>
      ) : (
        <span className={kind === "picture" && !about ? "unseen" : undefined}>{title}</span>
      )}{" "}
      {about && <Explain name={title}>{about}</Explain>}
    </th>
  );
}

function cellsOf<Row>(row: Row, columns: Column<Row>[]): ReactNode[] {
  let next = 0;
  return columns.map(({ title, kind, cell }, place) => {
    if (place < next) return null;
    const given = cell(row);
    const [span, content] = given instanceof Across ? [given.columns, given.content] : [1, given];
    const Cell = place === 0 ? "th" : "td";
    next = place + span;
    return (
      <Cell
        key={place}
        scope={place === 0 ? "row" : undefined}
        colSpan={span > 1 ? span : undefined}
        className={span > 1 ? styles.across : styles[kind ?? ""]}
        data-label={span > 1 || kind === "picture" ? undefined : title}
        title={kind === "name" && typeof content === "string" ? content : undefined}
      >
        {content}
      </Cell>
    );
  });
}

/** Below a cell's figure, what it rests on or is compared with. */
export const Detail = ({ title, children }: { title?: string; children: ReactNode }): ReactNode => (
  <small title={title} className={styles.detail}>
    {children}
  </small>
);
