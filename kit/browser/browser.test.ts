import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PlaybackMeter, webRtcFigures } from "./index";
import { answeredSpeechEnd, answerStart } from "./matching";

function metered(script) {
  const reports = [];
  script(new PlaybackMeter({ send: (report) => reports.push(report), now: () => 0 }));
  return reports;
}

describe("PlaybackMeter", () => {
  it("reports each answer once, and gives a later greeting no wait", () => {
    const script = (meter) => {
      meter.speechEnded(100);
      meter.speechEnded(1000);
      meter.answerReceived("a", 1500);
      meter.played(1560);
      meter.answerReceived("a", 1520);
      meter.played(1580);
      meter.underrun();
      meter.network({ rttMs: 40, jitterMs: NaN });
      meter.network({ packetLoss: 0.02 });
      meter.answerReceived("b", 9000);
      meter.played(9030);
      meter.answerFinished({ playedMs: 800 });
      meter.answerReceived("b", 9900);
      meter.answerFinished();
    };
    expect(metered(script)).toEqual([
      { turn: "a", waitMs: 560, bufferMs: 60, underruns: 1, rttMs: 40, packetLoss: 0.02 },
      { turn: "b", bufferMs: 30, underruns: 0, playedMs: 800 },
    ]);
  });

  it("reports no delays for an answer that never played, and survives a closed connection", () => {
    const script = (meter) => {
      meter.speechEnded();
      meter.answerReceived("a");
      meter.answerFinished();
    };
    expect(metered(script)).toEqual([{ turn: "a", underruns: 0 }]);
    expect(() => script(new PlaybackMeter({ send: () => JSON.parse("{") }))).not.toThrow();
  });

  it("never rounds a line with no delay to a negative one", () => {
    const ms = fc.integer({ min: 0, max: 64_000 }).map((sixtyFourths) => sixtyFourths / 64);
    const property = fc.property(ms, ms, ms, (speechEnd, gap, buffer) => {
      const [{ waitMs, bufferMs }] = metered((meter) => {
        meter.speechEnded(speechEnd);
        meter.answerReceived("a", speechEnd + gap);
        meter.played(speechEnd + gap + buffer);
        meter.answerFinished();
      });
      expect([0, 1, 2]).toContain(waitMs - bufferMs - (Math.round(speechEnd + gap) - Math.round(speechEnd)));
    });
    fc.assert(property, { numRuns: 1000 });
  });
});

const sounds = (pairs) => pairs.map(([start, end]) => ({ start, end }));

it.each([
  [
    "the last of several words",
    [
      [0, 600],
      [750, 1100],
    ],
    1100,
  ],
  [
    "speech before a cough in the agent's gap",
    [
      [0, 1000],
      [1400, 1550],
    ],
    1000,
  ],
  ["a short word on its own", [[850, 1000]], 1000],
  [
    "nothing if a cough follows the speech closely",
    [
      [0, 900],
      [1050, 1150],
    ],
    NaN,
  ],
  ["nothing while the user is still speaking", [[0, Infinity]], NaN],
  ["nothing if the speech was too quiet to be seen", [[0, 400]], NaN],
])("takes as the answered speech %s", (_, spoken, want) => {
  expect(answeredSpeechEnd(sounds(spoken), 1200, 500)).toBe(want);
});

it.each([
  [
    "the first sound after the cue",
    [
      [0, 2000],
      [5100, 5400],
      [5600, 6000],
    ],
    5100,
  ],
  ["a sound just ahead of the cue", [[4900, Infinity]], 4900],
  [
    "nothing while the last answer still plays",
    [
      [3000, 5050],
      [5500, 6000],
    ],
    NaN,
  ],
  [
    "nothing between two words of the last answer",
    [
      [3000, 4700],
      [4900, 6000],
    ],
    NaN,
  ],
  ["nothing long after the cue", [[9000, 9500]], NaN],
])("takes as the answer's start %s", (_, played, want) => {
  expect(answerStart(sounds(played), 5000)).toBe(want);
});

it("leaves out the WebRTC figures that a browser lacks or that no packet supports", () => {
  const audio = { id: "a", packetsReceived: 50, packetsLost: 2, jitterBufferDelay: 9, jitterBufferEmittedCount: 90 };
  expect(webRtcFigures({ audio }, { audio })).toEqual({});
  expect(webRtcFigures({ audio }, { audio: { ...audio, id: "b", packetsReceived: 18 } })).toEqual({
    packetLoss: 0.1,
    bufferMs: 100,
  });
});
