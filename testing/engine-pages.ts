// Stand-ins for an engine's metrics page.
import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";

const servers: Server[] = [];

export const vllmPage = (waiting: number) => `vllm:num_requests_waiting{model_name="m"} ${waiting}
vllm:num_requests_running{model_name="m"} 4
vllm:kv_cache_usage_perc{model_name="m"} 0.5
`;

export async function listening(server: Server, host = "127.0.0.1", wantedPort = 0) {
  servers.push(server.listen(wantedPort, host));
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://${host}:${port}/metrics`, close: () => close(server) };
}

export const servePage = (answer: RequestListener, host?: string, port?: number) =>
  listening(createServer(answer), host, port);

function close(server: Server) {
  server.close();
  server.closeAllConnections();
}

export const closePages = () => servers.splice(0).forEach(close);
