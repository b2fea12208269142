import { Dispatcher } from "../server/notify/dispatcher";
import type { Running } from "./running";

export function startDelivery({ db, settings, log, registry, onClose }: Running): void {
  if (settings.channels.length === 0) return;
  // The readers can all be busy with slow dashboard queries, and a page must not wait for those.
  const dispatcher = new Dispatcher(db.build, settings.channels, log, registry);
  dispatcher.start();
  onClose(() => dispatcher.stop());
}
