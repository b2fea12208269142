"""Runs a scripted call on a real AgentSession, exports its spans and writes the truth."""

import argparse
import asyncio
import json
import os
from pathlib import Path

from livekit.agents import AgentSession, __version__

from call import Call
from director import direct
from keep_backend import keep_backend
from microphone import Microphone
from scripted_agent import ShopAgent
from scripted_llm import ScriptedLLM
from scripted_stt import ScriptedSTT
from scripted_tts import ScriptedTTS
from scripted_turn_detector import ScriptedTurnDetector
from scripted_vad import ScriptedVAD
from scripts import Scenario, load_scenarios
from self_hosted import self_hosted_llm
from speaker import Speaker
from tracing import setup_tracing
from truth import truth_rows

# A cue that never comes must fail the run, not hang it.
TIME_LIMIT_S = 90


async def run(scenario: Scenario) -> Call:
    call = Call(scenario)
    microphone, recogniser = Microphone(call), ScriptedSTT()
    engine = os.environ.get("ENGINE_URL")
    # Every model and mode is named, because the defaults may call LiveKit Cloud.
    session = AgentSession[None](
        vad=ScriptedVAD(),
        stt=recogniser,
        llm=self_hosted_llm(engine, "scripted-llm") if engine else ScriptedLLM(call),
        tts=ScriptedTTS(call),
        turn_handling={
            "turn_detection": ScriptedTurnDetector(),
            "endpointing": {"min_delay": 0.5, "max_delay": 2.0},
            "interruption": {"mode": "vad"},
            "preemptive_generation": {"enabled": True},
        },
        aec_warmup_duration=None,
    )
    session.input.audio = microphone
    session.output.audio = Speaker(call)
    await session.start(ShopAgent(call), record=False)
    try:
        script = direct(call, scenario.hang_up, session, microphone, recogniser)
        await asyncio.wait_for(script, TIME_LIMIT_S)
    finally:
        await session.aclose()
    return call


def main() -> None:
    scenarios = load_scenarios()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=scenarios)
    parser.add_argument("truth_file", type=Path)
    args = parser.parse_args()

    provider = setup_tracing("bike-shop-python", "1.0.0")
    if url := os.environ.get("EXISTING_BACKEND_URL"):
        keep_backend(
            provider, url, float(os.environ.get("EXISTING_BACKEND_RATIO", "1"))
        )
    try:
        call = asyncio.run(run(scenarios[args.scenario]))
    finally:
        provider.shutdown()

    truth = {
        "framework": "livekit-python",
        "version": __version__,
        "scenario": args.scenario,
        "turns": truth_rows(call),
    }
    args.truth_file.write_text(json.dumps(truth, indent=2) + "\n")


if __name__ == "__main__":
    main()
