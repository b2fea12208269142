import { once } from "node:events";
import { startTurnscope } from "@turnscope/kit";
import { ROUTES } from "../../lib/api/routes";
import { InputError, messageOf } from "../../lib/base/errors";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { checkEndpoints, openAiEngines, type Endpoints } from "../../pipeline/engines/openai";
import { realDesk } from "../../pipeline/real-desk";
import type { Desk } from "../../pipeline/server";
import { simulatedDesk } from "../../pipeline/simulation/desk";
import { Fleet } from "../../pipeline/simulation/fleet";
import { HEALTHY } from "../../pipeline/simulation/scenarios";
import { realClock } from "../../pipeline/time";
import { withTemporaryTurnscope } from "../../runtime/temporary-turnscope";
import { askServer, checkTakesSimulated } from "../client/server-client";
import { referenceService, withAgentServer } from "../demo/agent-server";
import { endpointsFrom, type EndpointOptions } from "../options/endpoints";
import { announce, stopSignal } from "../output/foreground";

export interface TalkOptions extends EndpointOptions {
  url?: string;
  agentPort: number;
  endpointing: number;
}

const HEADLINE = "The reference agent is waiting for a call. Ctrl+C stops it.";

export async function talk(options: TalkOptions): Promise<void> {
  const signal = stopSignal();
  const endpoints = endpointsFrom(options, process.env);
  if (endpoints) {
    await checkEndpoints(endpoints).catch((error: unknown) => {
      throw new InputError(messageOf(error));
    });
  }
  const takeCalls = async (url: string, onReady: (talkUrl: string) => void): Promise<void> => {
    const { desk, shutdown } = deskFor(url, endpoints, options.endpointing);
    await withAgentServer(options.agentPort, desk, async (agent) => {
      onReady(agent.url);
      if (!signal.aborted) await once(signal, "abort");
    }).finally(shutdown);
  };

  const { url } = options;
  if (url) {
    await (endpoints ? askServer(url, ROUTES.status.path, ROUTES.status.reply) : checkTakesSimulated(url));
    return takeCalls(url, (talkUrl) => console.log(`${HEADLINE}\n  Dashboard  ${url}\n  Talk       ${talkUrl}`));
  }
  await withTemporaryTurnscope(
    // Its data goes when it stops, so it must not take what other agents send to the usual ports.
    {
      settings: DEFAULT_SETTINGS,
      host: "127.0.0.1",
      ports: { otlpHttpPort: 0, otlpGrpcPort: 0 },
      holds: endpoints ? "real" : "simulated",
    },
    (turnscope, data) => takeCalls(turnscope.url, (talkUrl) => announce(HEADLINE, turnscope, data, talkUrl)),
  );
}

function deskFor(
  url: string,
  endpoints: Endpoints | undefined,
  endpointingMs: number,
): { desk: Desk; shutdown: () => Promise<unknown> } {
  if (!endpoints) {
    const fleet = new Fleet(url, realClock, () => ({ ...HEALTHY, endpointingMs }));
    return { desk: simulatedDesk(fleet, url, referenceService), shutdown: () => fleet.shutdown() };
  }
  const turnscopes = {
    streaming: startTurnscope({ url, service: referenceService("streaming") }),
    sequential: startTurnscope({ url, service: referenceService("sequential") }),
  };
  return {
    desk: realDesk({ engines: openAiEngines(endpoints), endpointingMs, dashboardUrl: url, turnscopes }),
    shutdown: () => Promise.all(Object.values(turnscopes).map((turnscope) => turnscope.shutdown())),
  };
}
