import { expect, it } from "vitest";
import type { Alert } from "../../lib/alerts/incident";
import { headlineOf } from "./headline";

const alert = (state: Alert["state"], problem: string | null = null) => ({ state, problem }) as Alert;

it.each([
  [[], "unknown", "No SLO or rule is set to alert, so nobody would be told of trouble."],
  [[alert("ok"), alert("ok")], "good", "Of 2 alerts, none is firing."],
  [[alert("ok"), alert("no_data")], "unknown", "Of 2 alerts, 1 has no data."],
  [[alert("ok", "A query failed.")], "bad", "Of 1 alert, 1 is broken."],
  [[alert("pending"), alert("no_data"), alert("no_data")], "caution", "Of 3 alerts, 1 is pending and 2 have no data."],
  [[alert("firing", "A query failed."), alert("ok")], "bad", "Of 2 alerts, 1 is firing."],
])("sums up %j as %s", (alerts, tone, sentence) => {
  expect(headlineOf(alerts)).toMatchObject({ tone, sentence });
});
