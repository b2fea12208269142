/** Text from spans stays text: control characters could otherwise rewrite the terminal. */
export const printable = (text: string): string => text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\uFFFD");

export const printableLines = (text: string): string => text.split("\n").map(printable).join("\n");

/** Progress on standard error: one line that updates on a terminal, and a line every few seconds in a log. */
export function createProgress(): { update(text: string): void; clear(): void } {
  const { stderr } = process;
  let shownAtMs = -Infinity;
  return {
    update(text) {
      if (Date.now() - shownAtMs < (stderr.isTTY ? 100 : 5000)) return;
      shownAtMs = Date.now();
      stderr.write(stderr.isTTY ? `\r\x1b[K${printable(text).slice(0, stderr.columns - 1)}` : `${printable(text)}\n`);
    },
    clear() {
      if (stderr.isTTY) stderr.write("\r\x1b[K");
    },
  };
}
