import type { ReactNode } from "react";
import { ALL_TIME, useView, without } from "../hooks/use-view";
import { Empty } from "./panel";

export function NoMatches(): ReactNode {
  const view = useView();
  return (
    <Empty>
      <p>No turns match this range and these filters.</p>
      <button onClick={() => view.choose({ ...without(view.conditions), ...ALL_TIME })}>Show all turns</button>
    </Empty>
  );
}
