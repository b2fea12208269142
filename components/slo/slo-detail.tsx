"use client";
import { useQuery, useQueryClient } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { useEffect, useId, useRef, useState, type ReactNode } from "react";
import type { ReplyOf } from "../../lib/api/routes";
import type { DefinedSlo } from "../../lib/slo/slo";
import { describeFilter, describeSlo } from "../../lib/slo/wording";
import { useIsAdmin } from "../access/session";
import { Firing, Silence } from "../alerts/firing";
import { AlertHistory } from "../alerts/history";
import { AlertBadge } from "../alerts/parts";
import { clearing, selecting, selectionIn } from "../charts/selection";
import { fetchApi, useApi } from "../hooks/use-api";
import { useChange } from "../hooks/use-change";
import { useView, type View } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Empty, Failure, Loaded, Panel } from "../ui/panel";
import { Badge, Verdict } from "../ui/verdict";
import { BadTurns } from "./bad-turns";
import { BurnTable } from "./burn-table";
import { BadShareChart, BudgetChart, Stretch } from "./charts";
import { SloEditor } from "./editor";
import { linkWithin } from "./links";
import styles from "./slo.module.css";
import { Caveats, headlineOf, StandingTiles } from "./standing";

function Actions({ name, origin }: DefinedSlo): ReactNode {
  const [view, router] = [useView(), useRouter()];
  const [isAsking, setIsAsking] = useState(false);
  const remove = useChange(() => fetchApi("deleteSlo", { id: name }));
  if (isAsking)
    return (
      <div className="row tight" onKeyDown={({ key }) => key === "Escape" && setIsAsking(false)}>
        <Failure what="Not deleted" error={remove.error} />
        <span>Delete it? Its alerts stop, and its past incidents stay.</span>
        <button
          className="bad"
          disabled={remove.isPending}
          onClick={() => remove.mutate(undefined, { onSuccess: () => router.replace(view.link("/slos/")) })}
        >
          Delete it
        </button>
        <button key="keep" autoFocus onClick={() => setIsAsking(false)}>
          Keep it
        </button>
      </div>
    );
  return (
    <div className="row tight">
      {origin === "file" ? (
        <span className="muted">Read-only: it is in the configuration file.</span>
      ) : (
        <button onClick={() => view.choose({ _edit: 1 })}>Edit</button>
      )}
      <Link className="button" href={view.link("/slos/", { _new: 1, _copy: name })}>
        Duplicate
      </Link>
      {origin === "stored" && <button onClick={() => setIsAsking(true)}>Delete</button>}
    </div>
  );
}

function Audience({ goal, channels }: DefinedSlo): ReactNode {
  const known = useApi("channels", {}, { refresh: "calm" }).data?.channels;
  const missing = channels.filter((name) => known?.every((channel) => channel.name !== name));
  if (goal) return "A goal: it never alerts";
  if (channels.length === 0) return "No channel: its alerts reach nobody";
  return (
    <>
      Notifies {channels.join(", ")}
      {missing.length > 0 && <span className="bad"> (not in the configuration: {missing.join(", ")})</span>}
    </>
  );
}

/** "Why slow?" compares turns by their latency, so it suits only that indicator. */
function whyLinkOf(view: View, { slo, standing: { from, to, bad } }: ReplyOf<"slo">): string | null {
  if (slo.indicator.type !== "latency" || bad === 0) return null;
  const budget = slo.indicator.thresholdMs;
  return linkWithin(view, "/why/", slo, { from, to, budget, ...selecting(selectionIn(view) ?? {}) });
}

function Report(report: ReplyOf<"slo">): ReactNode {
  const [view, client, isAdmin] = [useView(), useQueryClient(), useIsAdmin()];
  const { slo, standing, burns } = report;
  const alerts = useApi("alerts");
  const alert = alerts.error
    ? undefined
    : alerts.data?.alerts.find((each) => each.kind === "slo" && each.slo === slo.name);
  // The figures are fetched seldom, and must not say that all is well beside an alert that has just fired.
  // Pending comes and goes with single turns, and each fetch reads the whole window, so that is no change.
  const gist = alert && (alert.severity ?? (alert.state === "no_data" ? "no_data" : "calm"));
  const shown = useRef(gist);
  useEffect(() => {
    if (gist && shown.current && gist !== shown.current)
      for (const name of ["slo", "badTurns"])
        void client.invalidateQueries({ queryKey: [name] }, { cancelRefetch: false });
    shown.current = gist ?? shown.current;
  }, [client, gist]);
  return (
    <>
      <div className="row spread">
        <div className={styles.title}>
          <div className="row">
            <h1>{slo.name}</h1>
            {slo.goal ? <Badge tone="unknown">Goal</Badge> : alert && <AlertBadge alert={alert} />}
          </div>
          <p className="muted">
            {describeSlo(slo)} · {describeFilter(slo.filter)} · <Audience {...slo} />
          </p>
        </div>
        {isAdmin && <Actions {...slo} />}
      </div>
      <Failure what="Its alert could not be fetched" error={slo.goal ? null : alerts.error} />
      {alert?.state === "firing" ? <Firing alert={alert} /> : alert?.problem && <p className="bad">{alert.problem}</p>}
      {alert && alert.state !== "firing" && <Silence {...alert} />}
      <Verdict name="Status" headline={headlineOf(report)} />
      <StandingTiles slo={slo} standing={standing} />
      <Caveats slo={slo} standing={standing} />
      {standing.total > 0 && (
        <>
          <div className="columns">
            <Panel
              title="Error budget"
              about="How much of this window's error budget was left, over time. A faint line crosses times with no turns."
            >
              <BudgetChart slo={slo} report={report} />
            </Panel>
            <Panel
              title="Bad turns"
              about="Above the line, the burn rate is over 1. A missing bar can also mean no turns."
            >
              <BadShareChart slo={slo} report={report} />
            </Panel>
          </div>
          <Stretch slo={slo} />
          <BadTurns slo={slo} standing={standing} whyLink={whyLinkOf(view, report)} />
        </>
      )}
      {!slo.goal && <BurnTable burns={burns} objective={slo.objective} />}
      {!slo.goal && <AlertHistory slo={slo.name} />}
    </>
  );
}

/** What the page shows may be half a minute old, or from before the last save. */
function FreshEditor({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  const opening = useId();
  const query = useQuery({
    queryKey: ["slo to edit", opening],
    queryFn: () => fetchApi("slos", {}),
    gcTime: 0,
    retry: false,
  });
  return (
    <Loaded query={query}>
      {({ slos }) => {
        const slo = slos.find((each) => each.name === name);
        return slo ? (
          <SloEditor start={slo} isNew={false} onClose={onClose} />
        ) : (
          <p className="bad">It has been deleted.</p>
        );
      }}
    </Loaded>
  );
}

function Named({ name }: { name: string }): ReactNode {
  const [view, isAdmin] = [useView(), useIsAdmin()];
  const query = useApi("slo", { id: name }, { refresh: "calm" });
  const slo = query.data?.slo;
  if (isAdmin && slo?.origin === "stored" && view.get("_edit"))
    return <FreshEditor name={name} onClose={() => view.choose({ _edit: null, ...clearing(view) })} />;
  return (
    <>
      {!slo && <h1 className={styles.title}>{name}</h1>}
      <Loaded query={query}>{(report) => <Report {...report} />}</Loaded>
      {query.error && <Link href={view.link("/slos/")}>See all SLOs</Link>}
    </>
  );
}

export function SloDetail(): ReactNode {
  const view = useView();
  const name = view.get("id");
  if (name) return <Named key={name} name={name} />;
  return (
    <Empty>
      <p>This address names no SLO.</p>
      <Link href={view.link("/slos/")}>See all SLOs</Link>
    </Empty>
  );
}
