import { pino, type Logger } from "pino";

/** JSON lines on standard error, for what an operator must act on. */
export const createLog = (): Logger =>
  pino(
    {
      level: "warn",
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    process.stderr,
  );
