import { InvalidArgumentError, Option } from "commander";
import { timeParameter } from "../../lib/api/filter";
import { durationMs } from "../../lib/base/duration";
import { DEFAULT_PORTS } from "../../runtime/serve-options";

/** A flag that can also be set by its TURNSCOPE_* variable. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`TURNSCOPE_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

export const wholeNumber =
  (least: number, most: number) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Use a number from ${least} to ${most}.`);
  };

export function parseUrl(text: string): string {
  if (!/^https?:\/\//.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError(`Use an address such as ${DEFAULT_URL}.`);
  return text.replace(/(\/v1\/traces)?\/*$/, "");
}

export function parseTime(text: string): number {
  const time = timeParameter.safeParse(text);
  if (!time.success) throw new InvalidArgumentError("Use an ISO 8601 time with a zone, such as 2026-12-01T09:00:00Z.");
  return Date.parse(time.data);
}

const DEFAULT_URL = `http://127.0.0.1:${DEFAULT_PORTS.port}`;
export const configFlag = (): Option => flag("--config <file>", "a YAML configuration file");
export const urlFlag = (): Option =>
  flag("--url <url>", "a running Turnscope").argParser(parseUrl).default(DEFAULT_URL);
export const portFlag = (name: string, serves: string, port: number): Option =>
  flag(`--${name} <port>`, `${serves}; 0 picks a free one (default: ${port})`).argParser(wholeNumber(0, 65535));

export const agentPortFlag = (): Option =>
  flag("--agent-port <port>", "the reference agent's page and WebSocket")
    .argParser(wholeNumber(0, 65535))
    .default(0, "a free one");

export function parseLength(text: string): number {
  if (durationMs(text) > 0 && durationMs(text) <= durationMs("3650d")) return durationMs(text);
  throw new InvalidArgumentError("Use a number and a unit, such as 15m, 1h or 7d.");
}
