// Whether a request had to open its connection. Node's fetch says so only on its diagnostics channels.
import { randomUUID } from "node:crypto";
import { subscribe } from "node:diagnostics_channel";

const ID_HEADER = "x-client-request-id";
const ID_LINE = new RegExp(`^${ID_HEADER}: (\\S+)`, "im");

let connectionCount = 0;
const connectionNumbers = new WeakMap<object, number>();
const watchers = new Map<string, (socket: object) => void>();

subscribe("undici:client:connected", (message) => {
  connectionNumbers.set((message as { socket: object }).socket, ++connectionCount);
});

subscribe("undici:client:sendHeaders", (message) => {
  const { headers, socket } = message as { headers: string; socket: object };
  watchers.get(ID_LINE.exec(headers)?.[1] ?? "")?.(socket);
});

/** Gives `send` the headers that identify its request. `report` is not called unless the request is seen to leave. */
export async function watchingConnection<Result>(
  send: (headers: Record<string, string>) => Promise<Result>,
  report: (isNew: boolean) => void,
): Promise<Result> {
  const id = randomUUID();
  const countBefore = connectionCount;
  watchers.set(id, (socket) => report((connectionNumbers.get(socket) ?? 0) > countBefore));
  try {
    return await send({ [ID_HEADER]: id });
  } finally {
    watchers.delete(id);
  }
}
