// OTLP protobuf put together by hand, in shapes that an encoder would refuse to make.
import protobuf from "protobufjs";

export const field = (number: number, ...parts: (Uint8Array | string)[]) =>
  Buffer.from(
    protobuf.Writer.create()
      .uint32((number << 3) | 2)
      .bytes(Buffer.concat(parts.map((part) => Buffer.from(part))))
      .finish(),
  );

function time(number: number, ms: number) {
  const bytes = Buffer.alloc(9, (number << 3) | 1);
  bytes.writeBigUInt64LE(BigInt(ms) * 1_000_000n, 1);
  return bytes;
}

export function protobufSpan(id: number, { startMs = Date.now(), endMs = startMs + 1 } = {}, ...more: Buffer[]) {
  const ids = [field(1, Buffer.alloc(16, 1)), field(2, Buffer.from(String(id).padStart(16, "0"), "hex"))];
  return field(2, ...ids, time(7, startMs), time(8, endMs), ...more);
}

export const protobufRequest = (spans: Buffer[], resource: Buffer = Buffer.alloc(0)) =>
  field(1, resource, field(2, ...spans));

/** A key and value: `k` is 1 inside this many maps, each named `k`. */
export function nestedMaps(depth: number) {
  let pair = Buffer.concat([field(1, "k"), field(2, Buffer.from([0x18, 1]))]);
  while (depth-- > 0) pair = Buffer.concat([field(1, "k"), field(2, field(6, field(1, pair)))]);
  return pair;
}
