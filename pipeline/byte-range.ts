interface Reply {
  status: 200 | 206 | 416;
  headers: Record<string, string>;
  body: Uint8Array;
}

/** Answers a Range header, without which a browser cannot seek. Any but a single range gets the whole file. */
export function byteRange(file: Uint8Array, header = ""): Reply {
  const [, first = "", last = ""] = /^bytes=(\d*)-(\d*)$/.exec(header) ?? [];
  if (first === "" && last === "") return { status: 200, headers: { "accept-ranges": "bytes" }, body: file };
  const size = file.length;
  const from = first === "" ? Math.max(size - Number(last), 0) : Number(first);
  const end = first === "" || last === "" ? size : Math.min(Number(last) + 1, size);
  if (from >= end) return { status: 416, headers: { "content-range": `bytes */${size}` }, body: new Uint8Array() };
  const headers = { "accept-ranges": "bytes", "content-range": `bytes ${from}-${end - 1}/${size}` };
  return { status: 206, headers, body: file.subarray(from, end) };
}
