import type { Server, Socket } from "node:net";

/** Half of what Kubernetes waits before it kills. */
const GRACE_MS = 15_000;

/**
 * A server closes only once its clients have gone, which one that is frozen or silent never does. The function that
 * this returns runs `close`, and cuts connections that have sent nothing at once, and the others when time is up.
 */
export function trackConnections(server: Server): (close: () => Promise<unknown>) => Promise<void> {
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.once("close", () => sockets.delete(socket))));
  return async (close) => {
    const closed = close();
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
    const timer = setTimeout(() => sockets.forEach((socket) => socket.destroy()), GRACE_MS);
    await closed.finally(() => clearTimeout(timer));
  };
}
