import { countOf } from "../base/wording";
import { overviewUrl } from "../reports/links";
import { describeReport, type FigureText, type ServiceText, type Topic } from "../reports/wording";
import type { ReportNotice } from "./report-notice";
import { escape, linkElements, MOST, plain } from "./slack";
import { fit } from "./text";

/** With the blocks round them, these stay within Slack's 50 blocks, and short enough to be read. */
const IN_FULL = { services: 8, bytes: 8000 };
const MOST_HEADLINES = 10;

const quote = (text: string): string => fit(text.replace(/\s/g, " "), 120);
const section = (lines: string[]): object => ({ type: "section", text: plain(lines.join("\n"), MOST.section) });
const context = (elements: object[]): object[] => (elements.length > 0 ? [{ type: "context", elements }] : []);

const topicLines = (topics: Topic[]): string[] =>
  topics.flatMap(([label, lines]) =>
    lines.length === 1 ? `${label}: ${lines.join()}` : [`${label}:`, ...lines.map((line) => `• ${line}`)],
  );

const figureLine = ({ label, value, before, change, verdict }: FigureText): string =>
  `${label}: ${value}${change && `, was ${before} (${verdict.toLowerCase()})`}`;

function serviceBlocks({ name, headline, figures, topics, worstCalls }: ServiceText): object[] {
  const links = linkElements(worstCalls.map(({ url, wait }) => ({ href: url, text: wait })));
  return [
    { type: "divider" },
    section([`${name}: ${headline}`, ...figures.map(figureLine)]),
    ...(topics.length > 0 ? [section(topicLines(topics))] : []),
    ...context(links.length > 0 ? [plain("Worst calls:", MOST.field), ...links] : []),
  ];
}

/** The first services in full, the next by their headlines, and a count of the rest. */
export function slackReport({ name, report, publicUrl }: ReportNotice): object {
  const { period, scope, services, topics } = describeReport(report, publicUrl, quote);
  const inFull = services.slice(0, IN_FULL.services).map(serviceBlocks);
  while (inFull.length > 1 && new TextEncoder().encode(JSON.stringify(inFull)).length > IN_FULL.bytes) inFull.pop();
  const others = services.slice(inFull.length);
  const headlines = others.slice(0, MOST_HEADLINES).map((service) => `• ${service.name}: ${service.headline}`);
  const leftOut = [
    `Left out for length: the details of ${countOf(others.length, "service")}. To print them: turnscope report --url ${publicUrl} --from ${report.from} --to ${report.to}`,
    ...headlines,
    ...(others.length > headlines.length ? [`And ${countOf(others.length - headlines.length, "more service")}.`] : []),
  ];
  const title = `Report: ${name}`;
  return {
    text: fit(`${title}. ${period}`, MOST.section, escape),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: "header", text: plain(title, MOST.header) },
      section([period, scope]),
      ...inFull.flat(),
      { type: "divider" },
      ...(others.length > 0 ? [section(leftOut)] : []),
      ...topics.map((topic) => section(topicLines([topic]))),
      ...context(linkElements([{ href: overviewUrl(publicUrl, report), text: "Dashboard" }])),
    ],
  };
}
