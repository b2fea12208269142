"""Serves the models for scripts/local-models.mjs.

Prints the base URL once they are warm, and exits when standard input closes.
"""

import argparse
import os
import socket
import sys
import threading

import uvicorn

from api import create_app
from asr import Recogniser
from errors import StartError
from llm import LanguageModel
from tts import Synthesiser

HOST = "127.0.0.1"
CORES = os.cpu_count() or 1
# Transcription runs alone, while chat and speech overlap and so share the cores.
ASR_THREADS = min(4, CORES)
THREADS = min(4, max(1, CORES // 2))
# Longer than a pause in a conversation, or each turn would open new connections.
KEEP_ALIVE_SECONDS = 120


def exit_with_parent() -> None:
    # The pipe closes however the parent ends, even by SIGKILL.
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os._exit(0)


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise StartError(
            f"Cannot listen on port {port}: {os.strerror(error.errno)}. "
            "Choose another with --port, or leave it out for a free one."
        ) from error
    # Connections inherit this. Without it, Nagle's algorithm holds tokens for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(options: argparse.Namespace) -> None:
    # First, so that a taken port does not cost a download.
    listener = listen(options.port)
    asr = options.asr_model and Recogniser(options.asr_model, ASR_THREADS)
    llm = options.llm_model and LanguageModel(options.llm_model, THREADS)
    tts = options.tts_model and Synthesiser(
        options.tts_model, options.tts_voice, THREADS
    )
    for model in filter(None, (asr, llm, tts)):
        model.warm()
    config = uvicorn.Config(
        create_app(asr, llm, tts),
        log_level="warning",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        # Unless it is told, Node drops an idle connection after 4 s.
        headers=[("Keep-Alive", f"timeout={KEEP_ALIVE_SECONDS}")],
    )
    print(f"http://{HOST}:{listener.getsockname()[1]}/v1", flush=True)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    for flag in ("--asr-model", "--llm-model", "--tts-model", "--tts-voice"):
        parser.add_argument(flag)
    options = parser.parse_args()
    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        serve(options)
    except StartError as error:
        sys.exit(str(error))
