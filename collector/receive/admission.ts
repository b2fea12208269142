/** Whether a server takes simulated spans, which must never lie beside real ones. */
export interface Admission {
  readonly takesSimulated: boolean;
  readonly takesReal: boolean;
  /** Called, and awaited, before real spans are stored. */
  expectReal(): Promise<void>;
}

/** The demo takes nothing else, and a ClickHouse server, which other processes may write to, never does. */
export const fixedAdmission = (takesSimulated: boolean, takesReal = true): Admission => ({
  takesSimulated,
  takesReal,
  expectReal: () => Promise.resolve(),
});

/** For a directory with no real spans yet: it can be tried out on simulated calls, which go when a real one comes. */
export class Trial implements Admission {
  takesSimulated = true;
  readonly takesReal = true;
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
