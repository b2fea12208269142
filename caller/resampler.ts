/** Changes a stream's sample rate by linear interpolation, with no seam between its pieces and one sample of delay. */
export class Resampler {
  /** Of the next output, in input samples since the last one of the piece before. */
  #position = 0;
  #last = 0;

  convert(piece: Int16Array, fromRate: number, toRate: number): Int16Array {
    const step = fromRate / toRate;
    const output = new Int16Array(Math.max(Math.ceil((piece.length - this.#position) / step), 0));
    for (let index = 0; index < output.length; index++) {
      const position = this.#position + index * step;
      const whole = Math.floor(position);
      const before = piece[whole - 1] ?? this.#last;
      output[index] = before + (position - whole) * ((piece[whole] ?? before) - before);
    }
    this.#position += output.length * step - piece.length;
    this.#last = piece.at(-1) ?? this.#last;
    return output;
  }
}
