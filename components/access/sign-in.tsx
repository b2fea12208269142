import { useMutation, useQueryClient } from "@tanstack/react-query";
import { useId, useState, type ReactNode } from "react";
import { fetchApi } from "../hooks/use-api";
import styles from "./access.module.css";
import { changeSession } from "./session";

async function signIn(token: string): ReturnType<typeof fetchApi<"session">> {
  await fetchApi("signIn", {}, { body: { token } });
  const session = await fetchApi("session", {});
  if (!session.caller)
    throw new Error("The token is right, but the browser did not keep the cookie. Allow cookies here.");
  return session;
}

/** Stands in for any page, so that a link still leads where it pointed. */
export function SignIn({ brand }: { brand: ReactNode }): ReactNode {
  const client = useQueryClient();
  const id = useId();
  const [token, setToken] = useState("");
  const { mutate, error, isPending } = useMutation({
    mutationFn: signIn,
    onSuccess: (session) => changeSession(client, session),
    gcTime: 0,
  });
  return (
    <main className={styles.screen}>
      <form className={`stack ${styles.card}`} onSubmit={(event) => (event.preventDefault(), mutate(token))}>
        {brand}
        <div>
          <h1>Sign in</h1>
          <p className="muted">Use a viewer or admin token. Whoever runs this server has them in its configuration.</p>
        </div>
        <label className={styles.field}>
          Token
          <input
            type="password"
            autoComplete="current-password"
            autoFocus
            required
            value={token}
            onChange={({ target }) => setToken(target.value)}
            aria-invalid={error !== null}
            aria-describedby={error ? id : undefined}
          />
        </label>
        {error && (
          <p id={id} role="alert" className="bad">
            {error.message}
          </p>
        )}
        <button className={`primary ${styles.submit}`} disabled={isPending}>
          Sign in
        </button>
      </form>
    </main>
  );
}
