declare module "@echogarden/fvad-wasm" {
  export interface Fvad {
    HEAP16: Int16Array;
    _malloc(bytes: number): number;
    _free(pointer: number): void;
    _fvad_new(): number;
    _fvad_free(detector: number): void;
    _fvad_set_mode(detector: number, mode: number): number;
    _fvad_process(detector: number, pointer: number, samples: number): number;
  }
  export default function load(): Promise<Fvad>;
}
