// The report on a period, for a terminal and in Markdown.
import { overviewUrl } from "../../lib/reports/links";
import type { Report } from "../../lib/reports/report";
import { describeReport, type FigureText, type ServiceText, type Topic } from "../../lib/reports/wording";
import { code, plain } from "./quote";
import { bold, bulletLines, LINE_WIDTH, table, wrap } from "./text-layout";

const HEADER = ["", "This period", "Before", "Change", "Verdict"];
const ALIGNMENT = "lrrrl";
const LABEL_WIDTH = 13;
const INDENT = "  ";

/** With no earlier period, only the first two columns have anything to say. */
function figureRows(figures: FigureText[]): string[][] {
  const rows = figures.map(({ label, value, before, change, verdict }) => [label, value, before, change, verdict]);
  return [HEADER, ...rows].map((row) => row.slice(0, figures.some(({ before }) => before !== "") ? undefined : 2));
}

const labelled = (label: string, lines: string[]): string[] =>
  lines.map((line, position) => (position === 0 ? label : "").padEnd(LABEL_WIDTH + 2) + line);

/** A line that runs on is indented, so that the next one stands out. */
const wrapTopic = ([label, lines]: Topic): string[] =>
  labelled(
    label,
    lines.flatMap((line) => {
      const width = LINE_WIDTH - INDENT.length - LABEL_WIDTH - 2;
      const [first = ""] = wrap(line, width);
      return [first, ...wrap(line.trimStart().slice(first.length), width - 2).map((rest) => `  ${rest}`)];
    }),
  );

function serviceLines({ name, headline, figures, topics, worstCalls }: ServiceText): string[] {
  const [header = [], ...rows] = figureRows(figures);
  const [, ...calls] = table(
    ["", ""],
    "ll",
    worstCalls.map(({ wait, url }) => [wait, url]),
  );
  const body = [
    ...(rows.length > 0 ? table(header, ALIGNMENT, rows) : []),
    ...topics.flatMap(wrapTopic),
    ...labelled("Worst calls", calls),
  ];
  return [...wrap(`${name}: ${headline}`).map(bold), ...body.map((line) => INDENT + line)];
}

export function periodTable(report: Report, baseUrl: string): string {
  const { period, scope, services, topics } = describeReport(report, baseUrl, plain);
  return [
    [bold(`Turnscope report: ${period}`), ...wrap(scope)],
    // With several services, the first screen still tells how each one did.
    services.length > 1 ? services.flatMap(({ name, headline }) => bulletLines(`${name}: ${headline}`)) : [],
    ...services.map(serviceLines),
    topics.flatMap(wrapTopic),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

const topicList = (topics: Topic[]): string =>
  topics
    .map(
      ([label, lines]) =>
        `- **${label}:**${lines.map((line) => (lines.length > 1 ? `\n  - ${line}` : ` ${line}`)).join("")}`,
    )
    .join("\n");

function serviceBlocks({ name, headline, figures, topics, worstCalls }: ServiceText): string[] {
  const [header = [], ...rows] = figureRows(figures);
  const rule = header.map((_, column) => (ALIGNMENT[column] === "r" ? "--:" : "---"));
  const marked = rows.map((row, position) => (figures[position]?.isWorse ? row.map((cell) => `**${cell}**`) : row));
  const calls = worstCalls.map(({ wait, time, id, url }) => `[${wait}](${url}) on ${time}, in ${id}`);
  return [
    `#### ${name}`,
    headline,
    rows.length > 0 ? [header, rule, ...marked].map((row) => `| ${row.join(" | ")} |`).join("\n") : "",
    topicList(calls.length > 0 ? [...topics, ["Worst calls", calls]] : topics),
  ];
}

export function periodMarkdown(report: Report, baseUrl: string): string {
  const { period, scope, services, topics } = describeReport(report, baseUrl, code);
  return [
    `### Turnscope report: ${period}`,
    `${scope} [Open the dashboard](${overviewUrl(baseUrl, report)}).`,
    services.length > 1 ? services.map(({ name, headline }) => `- ${name}: ${headline}`).join("\n") : "",
    ...services.flatMap(serviceBlocks),
    ...(topics.length > 0 ? ["---", topicList(topics)] : []),
  ]
    .filter((block) => block !== "")
    .join("\n\n");
}
