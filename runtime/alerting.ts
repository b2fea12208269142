import { durationMs } from "../lib/base/duration";
import { Evaluator } from "../server/alerts/evaluator";
import { Heartbeat } from "../server/alerts/heartbeat";
import { Dispatcher } from "../server/notify/dispatcher";
import { describeBuilderLag } from "../server/routes/overview/builder-lag";
import { repeat } from "./repeat";
import type { Running } from "./running";

/** Evaluates SLOs and rules, and delivers what they have to say. What it returns evaluates them without waiting. */
export function startAlerting(running: Running, publicUrl: string): () => Promise<void> {
  const { db, settings, log, registry, onClose } = running;
  if (settings.channels.length > 0) {
    const dispatcher = new Dispatcher(db.alerts, settings.channels, log, registry);
    dispatcher.start();
    onClose(() => dispatcher.stop());
  }
  const evaluator = new Evaluator({ db: db.alerts, settings }, publicUrl, log);
  const heartbeat = settings.alerting.heartbeat && new Heartbeat(settings.alerting.heartbeat, log);
  onClose(() => Promise.resolve(heartbeat?.close()));
  const evaluate = async (): Promise<void> => {
    const nowMs = Date.now();
    await evaluator.evaluate(nowMs);
    // Alerts on turns that are not built see nothing, which the dead man's switch is there to tell.
    if (await describeBuilderLag(db.alerts)) throw new Error("the builder is behind, so alerts are late too");
    heartbeat?.beat(nowMs);
  };
  let latest = Promise.resolve();
  const evaluateNext = (): Promise<void> => (latest = latest.then(evaluate, evaluate));
  repeat(running, "Evaluating alerts", durationMs(settings.alerting.interval), evaluateNext);
  return evaluateNext;
}
