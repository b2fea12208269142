import { useMutation, useQueryClient } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { fetchApi } from "../hooks/use-api";
import styles from "./access.module.css";
import { changeSession, useCaller } from "./session";

/** Who is signed in, on a server that asks. A proxy's user signs out at the proxy. */
export function Account(): ReactNode {
  const client = useQueryClient();
  const caller = useCaller();
  const { mutate, isError } = useMutation({
    mutationFn: () => fetchApi("signOut", {}),
    onSuccess: (session) => changeSession(client, session),
  });
  if (!caller || caller.by === "default") return null;
  return (
    <span className={styles.account}>
      <span className="muted">
        {caller.name} · {caller.role}
      </span>
      {caller.by === "cookie" && <button onClick={() => mutate()}>Sign out</button>}
      {isError && (
        <span role="alert" className="bad">
          Still signed in
        </span>
      )}
    </span>
  );
}
