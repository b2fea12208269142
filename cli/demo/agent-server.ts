import { fileURLToPath } from "node:url";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { serveAgent, type AgentServer, type Desk } from "../../pipeline/server";

/** The build puts the page beside the folder of the bundled command. */
const PAGE_FILES = fileURLToPath(new URL("../page", import.meta.url));

export const referenceService = (mode: string): string => `reference-${mode}`;

/** Serves the reference agent for as long as `use` takes. */
export async function withAgentServer(
  port: number,
  desk: Desk,
  use: (server: AgentServer) => Promise<void>,
): Promise<void> {
  const server = await serveAgent(port, PAGE_FILES, desk).catch((error: unknown) => {
    const reason = codeOf(error) === "EADDRINUSE" ? "it is in use" : messageOf(error);
    throw new InputError(`The agent cannot listen on port ${port}: ${reason}. Choose another --agent-port, or none.`);
  });
  await use(server).finally(() => server.close());
}
