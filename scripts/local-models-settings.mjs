// Decides from the command line and the environment which models to serve, and what the agent is told about them.

/** @type {Record<string, Record<string, string>>} */
const DEFAULTS = {
  asr: { model: "openai/whisper-tiny" },
  llm: { model: "HuggingFaceTB/SmolLM2-135M-Instruct" },
  tts: { model: "rhasspy/piper-voices", voice: "en_US-ljspeech-medium" },
};

/** @param {string} stage @param {string} setting */
const variableOf = (stage, setting) => `TURNSCOPE_${stage}_${setting}`.toUpperCase();

/**
 * The last value of `--name value` or `--name=value`. The other flags are the agent's, and unknown here.
 * @param {string[]} args
 * @param {string} flag
 */
export function valueOf(args, flag) {
  const at = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return args[at] === flag ? (args[at + 1] ?? "") : args[at]?.slice(flag.length + 1);
}

/**
 * A stage that already has a URL is left alone.
 * @param {string[]} args
 * @param {Record<string, string | undefined>} env
 */
export function localSettings(args, env) {
  /** @param {string} stage @param {string} setting */
  const given = (stage, setting) => valueOf(args, `--${stage}-${setting}`) || env[variableOf(stage, setting)];
  const stages = Object.keys(DEFAULTS).filter((stage) => !given(stage, "url"));
  const choices = stages.flatMap((stage) =>
    Object.entries(DEFAULTS[stage] ?? {}).map(([setting, name]) => ({
      stage,
      setting,
      name: given(stage, setting) || name,
    })),
  );
  return {
    serverArgs: choices.map(({ stage, setting, name }) => `--${stage}-${setting}=${name}`),
    /** @param {string} url @returns {Record<string, string>} */
    variables: (url) =>
      Object.fromEntries([
        ...stages.map((stage) => [variableOf(stage, "url"), url]),
        ...choices.map(({ stage, setting, name }) => [variableOf(stage, setting), name]),
      ]),
    /** These keys were meant for some other endpoint. */
    withheldKeys: Object.fromEntries(stages.map((stage) => [variableOf(stage, "key"), undefined])),
  };
}
