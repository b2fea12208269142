import Link from "next/link";
import type { ReactNode } from "react";
import { useView, type Change } from "../hooks/use-view";
import styles from "./budget.module.css";

/** A figure that leads to its turns, and keeps its own colour. */
export const FigureLink = ({ turns, children }: { turns: Change; children: ReactNode }): ReactNode => (
  <Link href={useView().turnsLink(turns)} prefetch={false} className={styles.figure}>
    {children}
  </Link>
);
