/** Drops a byte-order mark, and converts the UTF-16 that PowerShell writes. Anything else is returned as it is. */
export function asUtf8(file: Buffer): Buffer {
  const mark = file.toString("hex", 0, 4);
  if (mark.startsWith("efbbbf")) return file.subarray(3);
  const littleEndian = /^fffe|^(7b|5b)00..00/.test(mark);
  const bigEndian = /^feff|^00(7b|5b)00/.test(mark);
  if (!littleEndian && !bigEndian) return file;
  const units = Buffer.from(file.subarray(0, file.length & ~1));
  return asUtf8(Buffer.from((bigEndian ? units.swap16() : units).toString("utf16le")));
}
