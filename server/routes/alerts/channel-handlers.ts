import { backlogs, lastAttempts } from "../../../db/alerts/outbox";
import { timeOf } from "../../../lib/alerts/wording";
import type { CHANNEL_ROUTES, ChannelStatus } from "../../../lib/api/channel-routes";
import { DAY_MS } from "../../../lib/base/duration";
import { listOf } from "../../../lib/base/wording";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { testChannel } from "../../notify/channel-test";
import { loadSlos } from "../slo/slos";

const WEEK_MS = 7 * DAY_MS;
/** Longer than any wait between two retries. */
const STALLED_MS = 90_000;
const STALLED = "Notifications are waiting, and nothing is sending them. Check that the alerts role is running.";

export const channelHandlers = ({ db, settings }: ApiParts): HandlersOf<typeof CHANNEL_ROUTES> => ({
  async channels() {
    const nowMs = Date.now();
    const [attempts, waiting] = await Promise.all([lastAttempts(db), backlogs(db, nowMs - WEEK_MS)]);
    const channels = settings.channels.map(({ name, type, severity }): ChannelStatus => {
      const success = attempts.find(({ channel, succeeded }) => channel === name && succeeded);
      const failure = attempts.find(({ channel, succeeded }) => channel === name && !succeeded);
      const { pending = 0, oldestMs = 0, abandoned = 0 } = waiting.find(({ channel }) => channel === name) ?? {};
      const lastFailed = failure !== undefined && failure.atMs >= (success?.atMs ?? 0);
      const isStalled = !lastFailed && pending > 0 && nowMs - Math.max(oldestMs, failure?.atMs ?? 0) > STALLED_MS;
      const lastError = isStalled ? { atMs: nowMs, error: STALLED } : failure;
      return {
        name,
        type,
        severity: severity ?? null,
        health: lastFailed || isStalled ? "failing" : success ? "ok" : "untried",
        lastDeliveredAt: success ? timeOf(success.atMs) : null,
        lastError: lastError ? { at: timeOf(lastError.atMs), message: lastError.error } : null,
        undelivered: pending,
        abandoned,
      };
    });
    const slos = (await loadSlos(db, settings)).filter(({ goal }) => !goal);
    const named = new Set(slos.flatMap((slo) => slo.channels));
    const missing = [...named].filter((name) => !settings.channels.some((channel) => channel.name === name));
    const errorOf = (name: string): ChannelStatus["lastError"] => {
      const users = listOf(slos.filter((slo) => slo.channels.includes(name)).map((slo) => `"${slo.name}"`));
      return { at: timeOf(nowMs), message: `The configuration file has no such channel. Choose another for ${users}.` };
    };
    const nothingSent = { type: null, severity: null, lastDeliveredAt: null, undelivered: 0, abandoned: 0 };
    return {
      channels: [
        ...channels,
        ...missing.map((name) => ({ name, health: "failing" as const, lastError: errorOf(name), ...nothingSent })),
      ],
    };
  },

  testChannel({ name }) {
    const channel = settings.channels.find((one) => one.name === name);
    if (!channel) throw new ApiError("not_found", "The configuration file has no channel with this name.");
    return testChannel(db, channel);
  },
});
