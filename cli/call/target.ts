import { InputError } from "../../lib/base/errors";
import { targetSchema, type Target } from "../../lib/test-calls/target";

export interface TargetOptions extends Pick<Target, "protocol" | "sampleRate"> {
  header?: string[];
  parameter?: string[];
}

function pairsOf(texts: string[] = [], pattern: RegExp, advice: string): Record<string, string> {
  return Object.fromEntries(
    texts.map((text) => {
      const [, name, value] = pattern.exec(text) ?? [];
      if (name === undefined || value === undefined) throw new InputError(advice);
      return [name, value];
    }),
  );
}

export function targetOf(url: string, { protocol, sampleRate, header, parameter }: TargetOptions): Target {
  const headers = pairsOf(header, /^([\w-]+): *([\t -~]*)$/, 'Write each --header as "Name: value", in ASCII.');
  const parameters = pairsOf(parameter, /^([^=]+)=(.*)$/s, "Write each --parameter as name=value.");
  const target = targetSchema.safeParse({ url, protocol, sampleRate, headers, parameters });
  if (!target.success) throw new InputError(`For the agent, ${target.error.issues[0]?.message}.`);
  return target.data;
}
