import { createHash } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { z } from "zod";
import { CallError, PlatformClient } from "../../collector/platforms/client";
import { hearReport } from "../../collector/platforms/heard-report";
import { AudioPool } from "../../collector/threads/audio-pool";
import { InputError } from "../../lib/base/errors";
import type { Interval } from "../../lib/base/intervals";
import { countOf } from "../../lib/base/wording";
import type { ListedCall } from "../../lib/platforms/platform";
import { reportSpan } from "../../lib/platforms/report-span";
import type { PlatformSettings } from "../../lib/platforms/settings";
import type { Settings } from "../../lib/settings";
import type { Span } from "../../lib/spans/span";
import { proxyAgentFor } from "../../server/notify/proxy";
import { sendSpans } from "../client/send-spans";
import { loadSettings } from "../config/config";
import { createProgress, printable } from "../output/terminal";

export interface PlatformImportOptions {
  platform: string;
  url: string;
  /** Milliseconds. */
  last?: number;
  config?: string;
}

function platformNamed({ platforms }: Settings, name: string): PlatformSettings {
  const platform = platforms.find((one) => one.name === name);
  const known =
    platforms.length > 0
      ? `It has ${platforms.map((one) => one.name).join(", ")}.`
      : "Give a --config file that lists it under platforms.";
  if (!platform) throw new InputError(`The configuration has no platform named ${name}. ${known}`);
  if (platform.apiKey === undefined) throw new InputError(`To fetch calls, the platform ${name} needs an apiKey.`);
  return platform;
}

/** The times of the calls that an import had sent before it was stopped. It is removed once one finishes. */
class Bookmark {
  readonly #path: string;

  constructor(...what: unknown[]) {
    const name = createHash("sha256").update(JSON.stringify(what)).digest("hex").slice(0, 16);
    this.#path = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "turnscope", `import-${name}.json`);
  }

  read = (): Promise<Interval | null> =>
    readFile(this.#path, "utf8")
      .then((text) => z.object({ from: z.number(), to: z.number() }).parse(JSON.parse(text)))
      .catch(() => null);

  /** A disk that cannot be written to costs only the resuming. */
  write = (sent: Interval): Promise<void> =>
    mkdir(dirname(this.#path), { recursive: true })
      .then(() => writeFile(`${this.#path}.new`, JSON.stringify(sent)))
      .then(() => rename(`${this.#path}.new`, this.#path))
      .catch(() => undefined);

  remove = (): Promise<void> => rm(this.#path, { force: true });
}

export async function importPlatform({ platform: name, url, last, config }: PlatformImportOptions): Promise<void> {
  if (last === undefined) throw new InputError("Say how far back to fetch, as in --last 7d.");
  const settings = await loadSettings(config);
  const platform = platformNamed(settings, name);
  const [progress, pool, nowMs] = [createProgress(), new AudioPool(1), Date.now()];
  const notify = (notice: string): void => (progress.clear(), console.error(printable(notice)));
  const onWait = (ms: number): void => progress.update(`Waiting ${Math.ceil(ms / 1000)} s before asking again`);
  const client = new PlatformClient(platform, {
    agentFor: proxyAgentFor,
    stopping: new AbortController().signal,
    onWait,
  });
  const counts = { sent: 0, unread: 0, notOver: 0 };

  async function spansOf(call: ListedCall): Promise<Span[]> {
    const spans: Span[] = [];
    try {
      const report = await client.report(call);
      if (!report) return spans;
      const span = reportSpan(client.platform, report, name);
      spans.push(span);
      if (platform.recordingHosts.length > 0) spans.push(...(await hearReport(client, report, span, pool, settings)));
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      notify(error.message);
      counts.unread += Number(spans.length === 0);
    }
    return spans;
  }

  // It fails at once if the server cannot be reached.
  await sendSpans(url, [], notify);
  const bookmark = new Bookmark(url, name, platform.url, platform.agents);
  const earlier = await bookmark.read();
  const fromMs = nowMs - last;
  const done = earlier && earlier.to > fromMs ? earlier : { from: nowMs, to: nowMs };
  if (done === earlier) notify(`Resuming. The calls back to ${new Date(done.from).toISOString()} have been sent.`);
  let openMs = Infinity;
  try {
    for (const [from, to] of [
      [fromMs, done.from],
      [done.to, nowMs],
    ] as const) {
      for await (const page of from < to ? client.pages(from, to) : []) {
        const spans: Span[] = [];
        for (const call of page) {
          const own = call.isOver ? await spansOf(call) : [];
          spans.push(...own);
          counts.sent += Number(own.length > 0);
          counts.notOver += Number(!call.isOver);
          progress.update(`Fetched ${countOf(counts.sent, "call")}, back to ${new Date(call.atMs).toISOString()}`);
        }
        if (spans.length > 0) await sendSpans(url, spans, notify);
        if (from === fromMs) done.from = Math.min(done.from, ...page.map(({ atMs }) => atMs));
        // A run that resumes must look again at the calls that were not over.
        openMs = Math.min(openMs, ...page.filter(({ isOver }) => !isOver).map(({ atMs }) => atMs));
        await bookmark.write({ from: done.from, to: Math.min(done.to, openMs) });
      }
    }
  } catch (error) {
    throw error instanceof InputError && done.from < nowMs
      ? new InputError(`${error.message}\nRun the command again to resume.`)
      : error;
  } finally {
    progress.clear();
    await pool.close();
  }
  await bookmark.remove();
  console.log(`Imported ${countOf(counts.sent, "call")} of ${name} into ${url}.`);
  if (counts.notOver > 0) console.error(`Left out ${countOf(counts.notOver, "call")} that had not ended.`);
  if (counts.unread > 0) throw new InputError(`${countOf(counts.unread, "call")} could not be read.`);
}
