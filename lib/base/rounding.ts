/** 1 - 0.99 is not 0.01 in floating point, and a figure exactly on a limit must not fall to either side of it. */
export const withoutFloatError = (value: number): number => Number(value.toPrecision(10));
