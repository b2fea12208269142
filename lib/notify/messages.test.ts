import { describe, expect, it } from "vitest";
import { notification } from "../../testing/receiver";
import { alertsAddress } from "./alertmanager";
import { pagerDutyEvent } from "./pagerduty";
import { backOffMs, retryAfterMs } from "./retries";
import { slackMessage } from "./slack";
import { fit } from "./text";
import { webhookBody } from "./webhook";

const sent = (message: object) => JSON.parse(JSON.stringify(message));
const saying = (text: string) =>
  notification("one", "opened", {
    slo: text.slice(0, 100),
    summary: text,
    cause: { text, stage: "llm", dimension: { name: "version", value: text } },
    figures: Array.from({ length: 30 }, () => ({ label: text, value: text })),
  });
const HUGE = saying("<😀&".repeat(3000));

it.each([
  { text: "abcde", most: 5, want: "abcde" },
  { text: "abcdef", most: 5, want: "ab…" },
  { text: "a😀😀", most: 7, want: "a…" },
  { text: "a\u0000b\ud800\n", most: 20, want: "a b\ufffd\n" },
])("fits $text into $most bytes", ({ text, most, want }) => expect(fit(text, most)).toBe(want));

describe("Slack", () => {
  it("keeps text from spans as text", () => {
    const message = sent(slackMessage(saying("<!channel> *a* & <https://example.com|b>")));
    const escaped = "&lt;!channel&gt; *a* &amp; &lt;https://example.com|b&gt;";
    expect(message).toMatchObject({ text: `Page: ${escaped}. ${escaped}`, mrkdwn: false });
    expect(message.blocks[1].text).toEqual({ type: "plain_text", text: escaped, emoji: false });
    expect(JSON.stringify(message)).not.toContain("<!");
    expect(message.blocks.at(-1).elements.map(({ text }: { text: string }) => text)).toEqual([
      "<https://turnscope.example.com/?service=support&amp;from=2026|Dashboard>",
      "<https://turnscope.example.com/turn/?id=a|Example turn 1>",
      "<https://turnscope.example.com/turn/?id=b|Example turn 2>",
      "<https://turnscope.example.com/turn/?id=c|Example turn 3>",
    ]);
  });

  it("stays within Block Kit's limits after escaping, and cuts no escape in two", () => {
    const [header, summary, cause, { fields }] = sent(slackMessage(HUGE)).blocks;
    expect(fields).toHaveLength(10);
    for (const [{ text }, most] of [
      [header.text, 150],
      [summary.text, 3000],
      [cause.text, 3000],
      [fields[0], 2000],
    ]) {
      expect(text.length).toBeLessThanOrEqual(most);
      expect(text).toMatch(/^(Page: )?(&lt;|😀|&amp;)+…$/u);
    }
  });
});

it("keeps PagerDuty's summary and a webhook's body within their limits", () => {
  expect(Buffer.byteLength(sent(pagerDutyEvent(HUGE, "key", "one")).payload.summary)).toBeLessThanOrEqual(1024);
  expect(Buffer.byteLength(JSON.stringify(webhookBody(HUGE)))).toBeLessThan(20_000);
});

it.each([
  ["http://am:9093", "http://am:9093/api/v2/alerts"],
  ["http://am/prefix/", "http://am/prefix/api/v2/alerts"],
  ["http://am:9093/api/v2/alerts", "http://am:9093/api/v2/alerts"],
])("posts alerts for %s to %s", (base, want) => expect(alertsAddress(base)).toBe(want));

it("retries a webhook after a second, and then ever more slowly up to a minute", () => {
  expect([1, 2, 3, 7, 5000].map((failures) => backOffMs("webhook", failures, 0))).toEqual([
    1000, 2000, 4000, 60_000, 60_000,
  ]);
});

it.each([
  ["30", 30_000],
  ["Tue, 01 Dec 2026 09:00:05 GMT", 5000],
  ["Tue, 01 Dec 2026 08:00:00 GMT", 0],
  ["99999999", 3_600_000],
  ["soon", 0],
  [undefined, 0],
])("reads Retry-After: %s as %i ms", (header, want) => {
  expect(retryAfterMs(header, Date.parse("2026-12-01T09:00:00Z"))).toBe(want);
});
