// Each view's routes over a month of turns.
import { scratchFile, scratchFolder, serve, type Server } from "../command";
import { fillDirectory } from "./many-turns";
import { result, whole } from "./stage";

const TURNS = Number(process.env.TURNS ?? 10_000_000);
const MONTH_MS = 30 * 86_400_000;
const CONFIGURATION = JSON.stringify({
  dimensions: { customer: "app.customer" },
  slos: [{ name: "latency", indicator: { type: "latency", thresholdMs: 2000 }, objective: 0.99, window: "28d" }],
  prices: {
    models: [
      ...["llm-8b", "llm-70b"].map((model) => ({ model, perMillionInputTokens: 0.1, perMillionOutputTokens: 0.4 })),
      { model: "asr-streaming", perAudioSecond: 0.0001 },
      { model: "tts-fast", perMillionCharacters: 15 },
    ],
  },
});

const OVERVIEW = [
  "overview",
  "overview/traffic",
  "overview/now",
  "series",
  "heatmap",
  "budgets",
  "releases",
  "warnings",
  "breakdown",
];
const VIEWS = {
  "Turn-taking": ["turn-taking", "turn-taking/gaps", "turn-taking/tiers", "turn-taking/endpointing", "barge-ins"],
  Lists: ["dimensions", "turns?sort=slowest", "turn-totals", "conversations", "conversation-totals"],
  Cost: ["cost", "cost/series", "cost/groups?groupBy=region", "cost/turns", "cost/unheard"],
  Sources: ["sources"],
  Causes: ["why-slow", "changes", "providers", "groups?by=region&by=day"],
  Compare: ["comparison/pairs", "comparison", "comparison?compareBy=region&baselineValue=eu&candidateValue=us"],
  GPU: ["queueing"],
};

/** The median of three. */
async function timeOf(server: Server, path: string): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < Number(process.env.ROUNDS ?? 3); round++) {
    const before = performance.now();
    const reply = await server.get(path);
    if (reply.error) return `fails (${reply.error.message.slice(0, 100)})`;
    times.push(performance.now() - before);
  }
  return whole(times.sort((a, b) => a - b)[times.length >> 1] ?? NaN);
}

export async function queries(): Promise<void> {
  const plenty = { turns: TURNS, fromMs: Date.now() - MONTH_MS, toMs: Date.now(), customers: 200 };
  const directory = await fillDirectory(process.env.KEEP ?? scratchFolder(), plenty);
  const server = await serve(directory, "--config", scratchFile("turnscope.yaml", CONFIGURATION));
  const range = `from=${new Date(Date.now() - MONTH_MS + 1_234_567).toISOString()}`;
  const each = async (routes: string[], query: string): Promise<string> => {
    const times: string[] = [];
    for (const route of routes)
      times.push(`${route} ${await timeOf(server, `${route}${route.includes("?") ? "&" : "?"}${query}`)}`);
    return times.join(", ");
  };
  result("Turns in the range", whole((await server.get(`summary?${range}`)).turns));
  for (const filter of ["", "service=support", "region=eu", "version=1.3", "customer=customer-7"])
    result(`Overview and budget, ${filter || "no filter"}, ms`, await each(OVERVIEW, `${range}&${filter}`));
  for (const [view, routes] of Object.entries(VIEWS)) result(`${view}, ms`, await each(routes, range));
  result("SLOs, ms", await each(["slos", "slos/latency", "slos/latency/turns"], ""));
  const call = `call-${Math.floor(TURNS / 30)}`;
  if ((await server.allTurns(`conversationId=${call}`)).length === 0) throw new Error(`${call} was not found`);
  result("One conversation by id, ms", await timeOf(server, `turns?conversationId=${call}`));
  await server.stop();
}
