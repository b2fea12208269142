import type { ReactNode } from "react";
import { linkSentence } from "../../lib/queueing/pools";
import { PROVIDER_STAGES, type Turn } from "../../lib/turns/turn";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";
import { Link } from "../ui/link";
import { Loaded, Notes, Panel } from "../ui/panel";
import { timeOf } from "../ui/time";
import { ReplicaTable } from "./replica-table";

const AROUND_MS = 150_000;
/** By then the sample after the turn has come, whatever the usual interval. */
const SETTLED_MS = 30_000;

/** Shows nothing where no engine that may have served the turn was sampled then. */
export function EnginesAtTurn({ turn }: { turn: Turn }): ReactNode {
  const view = useView();
  // The model is asked when the turn is committed.
  const atMs = Date.parse(turn.at) + (turn.commitMs ?? 0);
  const model = PROVIDER_STAGES.flatMap((stage) => turn.dimensions[`${stage}Model`] ?? []);
  const refresh = useApi("status").dataUpdatedAt - atMs < SETTLED_MS ? "live" : "calm";
  const query = useApi("enginesAt", { at: timeOf(atMs), service: turn.dimensions.service, model }, { refresh });
  const data = query.isPlaceholderData ? undefined : query.data;
  if (!query.error && !data?.replicas.length) return null;
  const around = { from: timeOf(atMs - AROUND_MS), to: timeOf(atMs + AROUND_MS), _engine: data?.servings[0]?.pools[0] };
  return (
    <Panel
      title="The engine at that moment"
      about="Each replica's nearest sample, which can miss a short queue. The spans do not say which replica took the request."
      aside={<Link href={view.link("/gpu/", around)}>The minutes around it</Link>}
    >
      <Loaded query={{ data, error: query.error }}>
        {({ servings, replicas }) => (
          <>
            <ReplicaTable replicas={replicas} />
            <Notes notes={servings.filter(({ link }) => link !== "configured").map(linkSentence)} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
