import { X } from "lucide-react";
import { useState, type ReactNode } from "react";
import { DAY_MS } from "../../lib/base/duration";
import styles from "./verdict.module.css";

/** A browser can refuse storage. A notice is then dismissed for the visit. */
function dismissedAtMs(key: string, atMs?: number): number {
  try {
    if (atMs !== undefined) localStorage.setItem(key, String(atMs));
    return Number(localStorage.getItem(key));
  } catch {
    return 0;
  }
}

interface NoticeProps {
  title: string;
  /** With this it stays dismissed for a day, or until it is about something else. */
  about?: string;
  /** List items. */
  children: ReactNode;
}

export const Notice = (props: NoticeProps): ReactNode => <Dismissible key={props.about} {...props} />;

function Dismissible({ title, about, children }: NoticeProps): ReactNode {
  const key = about === undefined ? null : `dismissed ${title} ${about}`;
  const [isDismissed, setIsDismissed] = useState(() => key !== null && Date.now() - dismissedAtMs(key) < DAY_MS);
  if (isDismissed) return null;
  const dismiss = (): void => {
    if (key !== null) dismissedAtMs(key, Date.now());
    setIsDismissed(true);
  };
  return (
    <section aria-label={title} className={styles.notice}>
      <div>
        <strong>{title}</strong>
        <ul>{children}</ul>
      </div>
      <button className="quiet" aria-label={`Dismiss: ${title}`} onClick={dismiss}>
        <X />
      </button>
    </section>
  );
}
