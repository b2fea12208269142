import { useState, type ReactNode } from "react";
import type { Alert } from "../../lib/alerts/incident";
import { durationMs } from "../../lib/base/duration";
import { formatLength } from "../../lib/slo/wording";
import { useIsAdmin } from "../access/session";
import { fetchApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { useView } from "../hooks/use-view";
import { Select } from "../ui/choosers";
import { Failure } from "../ui/panel";
import { formatMoment } from "../ui/time";
import { toneClass } from "../ui/verdict";
import styles from "./alerts.module.css";
import { AlertBadge, AlertName, IncidentLinks } from "./parts";

const SILENCES = ["15m", "1h", "4h", "1d", "7d"];

/** A silence outlasts the incident that it was set on, and holds for the next one too. */
export function Silence({ slo, kind, incident, silencedUntil }: Alert): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const [duration, setDuration] = useState<string | null>("1h");
  const change = useChange(async () => {
    const last = incident ?? (await fetchApi("incidents", { slo })).incidents.find((past) => past.kind === kind);
    const id = last?.id;
    return silencedUntil
      ? fetchApi("unsilenceIncident", { id })
      : fetchApi("silenceIncident", { id }, { body: { duration } });
  });
  if (!incident && !silencedUntil) return null;
  return (
    <div className="row tight">
      <Failure what="Not changed" error={change.error} />
      {silencedUntil && <span role="status">Silenced until {formatMoment(silencedUntil, view.timeZone)}</span>}
      {isAdmin && (
        <button disabled={change.isPending} onClick={() => change.mutate()}>
          {silencedUntil ? "End the silence" : "Silence"}
        </button>
      )}
      {isAdmin && !silencedUntil && (
        <Select
          label="Length of the silence"
          value={duration}
          options={SILENCES.map((length) => [length, `for ${formatLength(durationMs(length))}`])}
          onChange={setDuration}
        />
      )}
    </div>
  );
}

/** No data never resolves an incident, and one that stays open pages for nothing new. */
function Close({ id }: { id: string }): ReactNode {
  const close = useChange(() => fetchApi("closeIncident", { id }));
  return (
    <div className="row spread">
      <p className="muted">It stays open until data shows a recovery. If none will come, close it.</p>
      <Failure what="Not closed" error={close.error} />
      <button disabled={close.isPending || close.isSuccess} onClick={() => close.mutate()}>
        {close.isSuccess ? "Closing…" : "Close the incident"}
      </button>
    </div>
  );
}

export function Firing({ alert }: { alert: Alert }): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const { slo, kind, severity, summary, cause, figures, incident, canClose, problem } = alert;
  return (
    <section
      aria-label={`Firing: ${slo}`}
      className={`stack ${styles.firing} ${toneClass(severity === "ticket" ? "caution" : "bad")}`}
    >
      <div className="row">
        <AlertBadge alert={alert} />
        <h2>
          <AlertName slo={slo} kind={kind} />
        </h2>
        {incident && <span className="muted">since {formatMoment(incident.openedAt, view.timeZone)}</span>}
      </div>
      <div>
        <p>{summary}</p>
        {cause && cause.text !== summary && <p className={styles.cause}>{cause.text}</p>}
        {problem && <p className="bad">{problem}</p>}
      </div>
      {figures.length > 0 && (
        <dl className={styles.figures}>
          {figures.map(({ label, value }) => (
            <div key={label}>
              <dt className="small">{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
      )}
      {incident && (
        <div className="row spread">
          <IncidentLinks incident={incident} />
          <Silence {...alert} />
        </div>
      )}
      {isAdmin && incident && canClose && <Close key={incident.id} id={incident.id} />}
    </section>
  );
}
