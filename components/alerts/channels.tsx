import type { ReactNode } from "react";
import type { ChannelStatus } from "../../lib/api/channel-routes";
import { countOf, formatCount } from "../../lib/base/wording";
import { fetchApi, useApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { useView } from "../hooks/use-view";
import { Empty, Loaded, Panel } from "../ui/panel";
import { formatMoment } from "../ui/time";
import styles from "./alerts.module.css";
import { Badge, Failure } from "./parts";

const TYPE_LABELS = { webhook: "Webhook", slack: "Slack", pagerduty: "PagerDuty", alertmanager: "Alertmanager" };
const HEALTH = {
  ok: <Badge tone="good">Working</Badge>,
  failing: <Badge tone="bad">Failing</Badge>,
  untried: <Badge tone="unknown">Untried</Badge>,
};

function Channel({ channel }: { channel: ChannelStatus }): ReactNode {
  const { timeZone } = useView();
  const { name, type, severity, health, lastDeliveredAt, lastError, undelivered, abandoned } = channel;
  const test = useChange(() => fetchApi("testChannel", { name }));
  return (
    <li>
      {HEALTH[health]}
      <div>
        <strong>{name}</strong>
        <p className="muted">
          {type ? TYPE_LABELS[type] : "Not configured"}
          {severity && `, ${severity}s only`}
        </p>
      </div>
      <div>
        <p>
          {lastDeliveredAt ? `Last delivered ${formatMoment(lastDeliveredAt, timeZone)}.` : "Nothing delivered yet."}{" "}
          <span className={undelivered > 0 ? "bad" : "muted"}>{formatCount(undelivered)} undelivered.</span>{" "}
          {abandoned > 0 && <span className="bad">{countOf(abandoned, "notification")} given up in 7 days.</span>}
        </p>
        {lastError && (
          <p className={health === "failing" ? "bad" : "muted"}>
            Last failure, {formatMoment(lastError.at, timeZone)}: {lastError.message}
          </p>
        )}
        <p role="status" className={test.data?.error === null ? "good" : "bad"}>
          {test.data && `The test was ${test.data.delivered ? "" : "not "}delivered. ${test.data.error ?? ""}`}
        </p>
        <Failure what="Not sent" error={test.error} />
      </div>
      <button aria-label={`Send a test to ${name}`} disabled={test.isPending || !type} onClick={() => test.mutate()}>
        {test.isPending ? "Sending…" : "Send a test"}
      </button>
    </li>
  );
}

export function Channels(): ReactNode {
  return (
    <Panel
      title="Channels"
      hint="Where notifications go. They are set in the configuration file. A test is really sent."
    >
      <Loaded query={useApi("channels")}>
        {({ channels }) =>
          channels.length === 0 ? (
            <Empty>
              <p>There is no channel, so alerts show here and reach nobody. Add one to the configuration file:</p>
              <code>{'channels: [{ name: oncall, type: slack, url: "${SLACK_URL}" }]'}</code>
            </Empty>
          ) : (
            <ul className={styles.rows}>
              {channels.map((channel) => (
                <Channel key={channel.name} channel={channel} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Panel>
  );
}
