import { Dispatcher } from "../server/notify/dispatcher";
import type { Running } from "./running";

export function startDelivery({ db, settings, log, registry, onClose }: Running): void {
  if (settings.channels.length === 0) return;
  const dispatcher = new Dispatcher(db.alerts, settings.channels, log, registry);
  dispatcher.start();
  onClose(() => dispatcher.stop());
}
