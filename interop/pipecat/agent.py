"""Play a scripted call through Pipecat, export its spans and write what happened."""

import argparse
import asyncio
import gc
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

from loguru import logger
from pipecat.adapters.llm.schemas.tools_schema import ToolsSchema
from pipecat.pipeline.pipeline import Pipeline
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from caller import PATIENCE_SECS, Caller
from devices import EnergyDetector, Microphone, Speaker
from keep_backend import keep_backend
from providers import (
    LOOKUP,
    ScriptedLLMService,
    ScriptedSTTService,
    ScriptedTTSService,
    add_look_up,
)
from scenarios import SCENARIOS, Scenario
from self_hosted import self_hosted_llm
from tracing import setup_turnscope, traced_worker
from truth import Truth

SETTLE_SECS = 1.0


def language_model(truth: Truth) -> OpenAILLMService:
    if not (url := os.getenv("ENGINE_URL")):
        return ScriptedLLMService(truth)
    llm = self_hosted_llm(url, "scripted-llm")
    add_look_up(llm, truth)
    return llm


def build_pipeline(
    truth: Truth, microphone: Microphone, stt: ScriptedSTTService
) -> Pipeline:
    # The default turn model judges intonation, and a tone has none.
    stop = SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0.4)
    aggregators = LLMContextAggregatorPair(
        LLMContext(tools=ToolsSchema([LOOKUP])),
        user_params=LLMUserAggregatorParams(
            vad_analyzer=EnergyDetector(),
            user_turn_strategies=UserTurnStrategies(stop=[stop]),
        ),
    )
    return Pipeline(
        [
            microphone,
            stt,
            aggregators.user(),
            language_model(truth),
            ScriptedTTSService(truth),
            Speaker(truth),
            aggregators.assistant(),
        ]
    )


async def play(scenario: Scenario, conversation_id: str) -> Truth:
    truth, microphone, stt = Truth(), Microphone(), ScriptedSTTService()
    worker = traced_worker(build_pipeline(truth, microphone, stt), conversation_id)
    started = asyncio.Event()
    worker.add_event_handler("on_pipeline_started", lambda *_: started.set())

    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    try:
        await asyncio.wait_for(started.wait(), 4 * PATIENCE_SECS)
        # A full collection over the imported modules would stall the audio.
        gc.freeze()
        await asyncio.sleep(SETTLE_SECS)
        await scenario(Caller(truth, microphone, stt, worker))
    finally:
        await worker.cancel()
        await running
    return truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("truth_file", type=Path)
    args = parser.parse_args()

    logger.remove()
    logger.add(sys.stderr, level=os.getenv("LOGURU_LEVEL", "WARNING"))

    provider = setup_turnscope("ferry-agent", "1.0.0")
    if url := os.getenv("EXISTING_BACKEND_URL"):
        keep_backend(provider, url, float(os.getenv("EXISTING_BACKEND_RATIO", "1")))
    try:
        conversation_id = f"{args.scenario}-{uuid4().hex[:8]}"
        truth = asyncio.run(play(SCENARIOS[args.scenario], conversation_id))
    finally:
        provider.shutdown()

    report = {
        "framework": "pipecat",
        "version": version("pipecat-ai"),
        "scenario": args.scenario,
        "turns": [turn.row() for turn in truth.turns],
    }
    args.truth_file.write_text(json.dumps(report, indent=2) + "\n")


if __name__ == "__main__":
    main()
