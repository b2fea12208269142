/** Whether a server takes simulated spans, which must never lie beside real ones. */
export interface Admission {
  readonly takesSimulated: boolean;
  /** Called, and awaited, before real spans are stored. */
  expectReal(): Promise<void>;
}

/** The demo always takes them, and a ClickHouse server, which other processes may write to, never does. */
export const fixedAdmission = (takesSimulated: boolean): Admission => ({
  takesSimulated,
  expectReal: () => Promise.resolve(),
});

/** For a directory with no real spans yet: it can be tried out on simulated calls, which go when a real one comes. */
export class Trial implements Admission {
  takesSimulated = true;
  #clearing: Promise<void> | undefined;

  constructor(private readonly removeSimulated: () => Promise<void>) {}

  expectReal(): Promise<void> {
    this.takesSimulated = false;
    return (this.#clearing ??= this.removeSimulated().catch((error: unknown) => {
      this.#clearing = undefined;
      throw error;
    }));
  }
}
