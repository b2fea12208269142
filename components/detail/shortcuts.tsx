import { useEffect, type ReactNode } from "react";
import styles from "./detail.module.css";

interface Shortcut {
  /** As `KeyboardEvent.key` names them. */
  keys: string[];
  label: string;
  run: () => void;
}

export const PREVIOUS_KEYS = ["ArrowLeft", "k"];
export const NEXT_KEYS = ["ArrowRight", "j"];
const KEY_CAPS: Record<string, string> = { ArrowLeft: "←", ArrowRight: "→" };

/** A field takes every key, and what scrolls sideways takes the arrows. */
function isTaken({ target, key }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLElement)) return false;
  const scrolls = target !== document.body && target.scrollWidth > target.clientWidth;
  return target.matches("input, select, textarea") || (scrolls && key.startsWith("Arrow"));
}

/** One list gives both the bindings and their hint. */
export function Shortcuts({ shortcuts }: { shortcuts: Shortcut[] }): ReactNode {
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const shortcut = shortcuts.find(({ keys }) => keys.includes(event.key));
      if (!shortcut || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey || isTaken(event)) return;
      event.preventDefault();
      shortcut.run();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [shortcuts]);
  return (
    <p className={`row small ${styles.shortcuts}`}>
      {shortcuts.map(({ keys, label }) => (
        <span key={label}>
          {keys.map((key) => (
            <kbd key={key}>{KEY_CAPS[key] ?? key}</kbd>
          ))}
          {label}
        </span>
      ))}
    </p>
  );
}
