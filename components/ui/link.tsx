"use client";
import { useQueryClient } from "@tanstack/react-query";
import NextLink from "next/link";
import type { ComponentProps, ReactNode } from "react";
import type { Target } from "../hooks/use-view";
import styles from "./panel.module.css";

/** A list holds still for Back. Following a link to one reads it again, or it would not match the figure that led there. */
export function Link(props: ComponentProps<"a"> & { href: string }): ReactNode {
  const client = useQueryClient();
  const forgetLists = (): void => {
    if (/^\/(turns|conversations)\//.test(props.href)) void client.resetQueries({ queryKey: ["list"] });
  };
  return <NextLink {...props} prefetch={false} onNavigate={forgetLists} />;
}

/** A figure that opens what it counts, and keeps its own colour. */
export const Figure = ({ to, children }: { to: Target | null | undefined; children: ReactNode }): ReactNode =>
  to ? (
    <Link {...to} className={styles.figure}>
      {children}
    </Link>
  ) : (
    children
  );
