import { useQuery } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Search } from "lucide-react";
import { useRouter } from "next/navigation";
import { useEffect, useState, type ReactNode } from "react";
import { LONGEST_SEARCH } from "../../lib/api/filter";
import type { ReplyOf } from "../../lib/api/routes";
import { countOf } from "../../lib/base/wording";
import { parseTurnId } from "../../lib/turns/turn";
import { fetchApi, useApi, type Parameters } from "../hooks/use-api";
import { useSettled } from "../hooks/use-settled";
import { ALL_TIME, useView, without } from "../hooks/use-view";
import { distinct } from "../lists/use-list";
import { formatMoment } from "../ui/time";
import styles from "./palette.module.css";
import { CONNECT, SECTIONS, SOURCES } from "./sections";

const PAGES = [...SECTIONS.flatMap(({ pages }) => pages), SOURCES, CONNECT];
const MOST_FOUND = 6;

interface Item {
  label: string;
  detail?: string;
  href: string;
}

function open(dialog: HTMLDialogElement | null): void {
  dialog?.showModal();
  dialog?.querySelector("input")?.focus();
}

/** Finds a page, a service, an SLO, a call or a phone number. */
export function Palette(): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      if (event.key.toLowerCase() !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setIsOpen((was) => !was);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const close = (): void => setIsOpen(false);
  return (
    <>
      <button className={styles.opener} aria-label="Jump to" onClick={() => setIsOpen(true)}>
        <Search /> <span>Jump to…</span> <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"} K</kbd>
      </button>
      {isOpen && (
        <dialog
          ref={open}
          aria-label="Jump to"
          className={styles.dialog}
          onClose={close}
          onClick={({ target, currentTarget }) => target === currentTarget && close()}
        >
          <Finder onDone={close} />
        </dialog>
      )}
    </>
  );
}

function Finder({ onDone }: { onDone: () => void }): ReactNode {
  const [view, router] = [useView(), useRouter()];
  const [typed, setTyped] = useState("");
  const text = typed.trim();
  const search = useSettled(text);
  const services = useApi("status").data?.services ?? [];
  const slos = useApi("slos", {}, { refresh: "calm" }).data?.slos ?? [];
  const calls = useQuery({
    queryKey: ["palette", search],
    async queryFn({ signal }) {
      const find = (filter: Parameters): Promise<ReplyOf<"conversations">> =>
        fetchApi("conversations", { ...filter, sort: "newest", limit: MOST_FOUND }, { signal });
      // A whole id is also a part of longer ones, and must come first.
      const found = await Promise.all([find({ conversationId: search }), find({ search })]);
      return distinct(found.flatMap(({ conversations }) => conversations));
    },
    enabled: search !== "",
    gcTime: 0,
    retry: false,
  });
  const isSearching = text !== "" && (search !== text || calls.isPending);
  const matches = (words: string): boolean =>
    text
      .toLowerCase()
      .split(/\s+/)
      .every((word) => words.toLowerCase().includes(word));
  const anywhere = { ...without(view.conditions), ...ALL_TIME };
  const groups: Record<string, Item[]> = {
    Turn: parseTurnId(text) ? [{ label: text, href: view.link("/turn/", { id: text }) }] : [],
    Pages: PAGES.filter(({ title, keywords }) => matches(`${title} ${keywords}`))
      .toSorted((a, b) => Number(matches(b.title)) - Number(matches(a.title)))
      .map(({ path, title }) => ({ label: title, href: view.link(path) })),
    Services: services
      .filter(matches)
      .slice(0, MOST_FOUND)
      .map((service) => ({ label: service, href: view.link("/", { service }) })),
    SLOs: slos
      .filter(({ name }) => matches(name))
      .slice(0, MOST_FOUND)
      .map(({ name }) => ({ label: name, href: view.link("/slo/", { id: name }) })),
    Calls: [
      ...(isSearching ? [] : (calls.data ?? [])).map(({ id, startedAt, turns }) => ({
        label: id,
        detail: `${formatMoment(startedAt, view.timeZone)} · ${countOf(turns, "turn")}`,
        href: view.callLink(id),
      })),
      ...(text
        ? [
            {
              label: `Search all calls for “${text}”`,
              href: view.link("/conversations/", { ...anywhere, search: text }),
            },
          ]
        : []),
    ],
  };
  const go = (href: string): void => {
    router.push(href);
    onDone();
  };
  const first = Object.values(groups).flat()[0]?.href;
  // What was picked among other results no longer holds once the first one changes.
  const [picked, setPicked] = useState({ first, href: first });
  return (
    <Command
      label="A page, a service, a call or a phone number"
      shouldFilter={false}
      vimBindings={false}
      value={picked.first === first ? picked.href : first}
      onValueChange={(href) => setPicked({ first, href })}
    >
      <Command.Input
        placeholder="A page, a service, a call or a phone number"
        maxLength={LONGEST_SEARCH}
        value={typed}
        onValueChange={setTyped}
      />
      <Command.List>
        {Object.entries(groups).map(
          ([heading, items]) =>
            items.length > 0 && (
              <Command.Group key={heading} heading={heading}>
                {items.map(({ label, detail, href }) => (
                  <Command.Item key={href} value={href} onSelect={() => go(href)}>
                    <span>{label}</span> <small className="muted">{detail}</small>
                  </Command.Item>
                ))}
              </Command.Group>
            ),
        )}
      </Command.List>
      <p role="status" className={calls.error ? "bad" : "small"}>
        {calls.error?.message ?? (isSearching ? "Searching the calls…" : "↑ ↓ to move, Enter to open, Escape to close")}
      </p>
    </Command>
  );
}
