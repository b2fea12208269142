import { startTurnscope } from "@turnscope/kit";
import { detector, llm, recogniser, speaker, tts } from "./your-pipeline";

const turnscope = startTurnscope({ service: "support", version: "1.4.0" });
const call = turnscope.conversation({ id: "call-42", transport: "websocket" });

const turn = call.userTurn(await detector.speechStart());
turn.speechEnded(await detector.speechEnd()); // the last speech sample's time
const transcript = await turn.asr({ model: "my-asr" }).run(() => recogniser.finish());
turn.committed();

let reply = "";
for await (const token of turn.llm({ model: "my-llm" }).stream(llm.generate(transcript))) reply += token;
for await (const audio of turn.tts({ model: "my-tts" }).stream(tts.speak(reply))) {
  turn.audioSent();
  await speaker.play(audio);
}
turn.end();

call.end();
await turnscope.shutdown();
