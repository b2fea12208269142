import type { Found } from "../changes/describe";
import { commonest, dimensionReader, thinEvenly, type TurnTable } from "../changes/turn-table";
import { PROVIDER_STAGES, type ProviderStage } from "../turns/turn";

export interface Served {
  stage: ProviderStage;
  /** Empty where the turns name none. */
  provider: string;
  /** Null where the change is in all of the provider's models. */
  model: string | null;
}

/** The provider that a change is the fault of. A release or a region of the agent's is no fault of a provider. */
export function providerBehind(table: TurnTable, { change, rows }: Found): Served | null {
  const stage = PROVIDER_STAGES.find((one) => one === change.stage);
  const valueOf = (name: string): string | undefined => change.causes.find((one) => one.name === name)?.value;
  const isItsOwn = change.causes.some(({ name }) => name === "fallbackFrom" || name.startsWith(`${stage}`));
  if (!stage || (change.causes.length > 0 && !isItsOwn)) return null;
  const served = (name: string): string =>
    commonest(thinEvenly(rows, 500), dimensionReader(table, stage + name))?.value ?? "";
  const provider = valueOf("fallbackFrom") ?? valueOf(`${stage}Provider`) ?? (isItsOwn ? served("Provider") : "");
  const model = valueOf(`${stage}Model`) ?? (provider === "" ? served("Model") : null);
  return provider === "" && !model ? null : { stage, provider, model };
}
