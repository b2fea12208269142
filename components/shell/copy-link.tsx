import { Link2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { changed } from "../hooks/address";
import { useView, type Change } from "../hooks/use-view";
import { Popover } from "../ui/panel";
import { browserZone } from "../ui/zones";
import styles from "./heading.module.css";

/** `pins` names what the page chose by itself, and might choose otherwise later. */
export function CopyLink({ pins }: { pins?: Change }): ReactNode {
  const view = useView();
  const [{ address, isCopied }, setCopy] = useState({ address: "", isCopied: false });
  const copy = async (): Promise<void> => {
    const fixed = { ...view.fixedRange, range: null, _paused: null, timeZone: view.timeZone ?? browserZone(), ...pins };
    const link = location.origin + location.pathname + changed(new URLSearchParams(location.search), fixed);
    setCopy({ address: link, isCopied: false });
    // A page that is served over plain HTTP has no clipboard, so the link is shown too.
    await navigator.clipboard.writeText(link);
    setCopy({ address: link, isCopied: true });
  };
  const label = (
    <>
      <Link2 /> <span className={styles.word}>Copy link</span>
    </>
  );
  return (
    <Popover name="Copy link" label={label} onOpen={() => void copy().catch(() => undefined)}>
      <strong role="status">{isCopied ? "Copied. It shows the same later." : "This link shows the same later"}</strong>
      <input readOnly aria-label="Link" value={address} onFocus={({ target }) => target.select()} />
    </Popover>
  );
}
