import type { ReactNode } from "react";
import type { ChannelStatus } from "../../lib/api/channel-routes";
import { countOf, formatCount } from "../../lib/base/wording";
import { useIsAdmin } from "../access/session";
import { fetchApi, useApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { useView } from "../hooks/use-view";
import { Empty, Failure, Loaded, Panel } from "../ui/panel";
import { Detail, Table } from "../ui/table";
import { formatMoment } from "../ui/time";
import { Badge } from "../ui/verdict";

const TYPE_LABELS = { webhook: "Webhook", slack: "Slack", pagerduty: "PagerDuty", alertmanager: "Alertmanager" };
const HEALTH = {
  ok: <Badge tone="good">Working</Badge>,
  failing: <Badge tone="bad">Failing</Badge>,
  untried: <Badge tone="unknown">Untried</Badge>,
};

function Delivery({ health, lastDeliveredAt, lastError, undelivered, abandoned }: ChannelStatus): ReactNode {
  const { timeZone } = useView();
  return (
    <>
      <p>
        {lastDeliveredAt ? `Last delivered ${formatMoment(lastDeliveredAt, timeZone)}.` : "Nothing delivered yet."}{" "}
        {undelivered > 0 && <span className="bad">{formatCount(undelivered)} undelivered.</span>}{" "}
        {abandoned > 0 && <span className="bad">{countOf(abandoned, "notification")} dropped in 7 days.</span>}
      </p>
      {lastError && (
        <p className={health === "failing" ? "bad" : "muted"}>
          Last failure, {formatMoment(lastError.at, timeZone)}: {lastError.message}
        </p>
      )}
    </>
  );
}

function TestButton({ name, type }: ChannelStatus): ReactNode {
  const test = useChange(() => fetchApi("testChannel", { name }));
  return (
    <>
      <button aria-label={`Send a test to ${name}`} disabled={test.isPending || !type} onClick={() => test.mutate()}>
        {test.isPending ? "Sending…" : "Send a test"}
      </button>
      <p role="status" className={test.data?.error === null ? "good" : "bad"}>
        {test.data && `The test was ${test.data.delivered ? "" : "not "}delivered. ${test.data.error ?? ""}`}
      </p>
      <Failure what="Not sent" error={test.error} />
    </>
  );
}

export function Channels(): ReactNode {
  const isAdmin = useIsAdmin();
  return (
    <Panel
      title="Channels"
      about="Where notifications go. They are set in the configuration file. A test is really sent."
    >
      <Loaded query={useApi("channels")}>
        {({ channels }) =>
          channels.length === 0 ? (
            <Empty>
              <p>There is no channel, so alerts show here and reach nobody. Add one to the configuration file:</p>
              <code>{'channels: [{ name: oncall, type: slack, url: "${SLACK_URL}" }]'}</code>
            </Empty>
          ) : (
            <Table
              label="Notification channels"
              rows={channels}
              keyOf={({ name }) => name}
              folds
              columns={[
                {
                  title: "Channel",
                  kind: "prose",
                  cell: ({ name, type, severity }) => (
                    <>
                      {name}
                      <Detail>
                        {type ? TYPE_LABELS[type] : "Not configured"}
                        {severity && `, ${severity}s only`}
                      </Detail>
                    </>
                  ),
                },
                { title: "State", cell: ({ health }) => HEALTH[health] },
                { title: "Delivery", kind: "prose", cell: (channel) => <Delivery {...channel} /> },
                isAdmin && { title: "Test", kind: "prose", cell: (channel) => <TestButton {...channel} /> },
              ]}
            />
          )
        }
      </Loaded>
    </Panel>
  );
}
