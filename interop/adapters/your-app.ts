// The parts of the adapters' examples that are the user's own. The tests script them. Audio is base64.

export interface App {
  onMicrophone(listener: (audio: string) => void): void;
  play(audio: string): void;
  /** Returns how much of the current answer had played, or undefined if none was playing. */
  stopPlaying(): number | undefined;
  runTool(name: string | undefined): Promise<string>;
}

export interface Pipeline {
  hear(audio: string): void;
  onBargeIn(listener: () => void): void;
  onEndOfTurn(listener: () => Promise<void>): void;
  transcribe(): Promise<string>;
  reply(transcript: string): AsyncIterable<string>;
  speak(text: string): AsyncIterable<string>;
}

export type TwilioMessage =
  | { event: "start"; streamSid: string }
  | { event: "media"; media: { payload: string } }
  | { event: "connected" | "dtmf" | "mark" | "stop" };
