"""The part of OpenAI's HTTP API that a voice agent uses."""

from typing import Annotated, Literal, TypeVar

from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from asr import Recogniser
from chat_format import ChatRequest, completion, events
from errors import RequestError
from lane import Lane
from llm import LanguageModel
from tts import Synthesiser

Model = TypeVar("Model", Recogniser, LanguageModel, Synthesiser)


class SpeechRequest(BaseModel):
    model: str
    input: str = Field(max_length=4096)
    voice: str | None = None
    response_format: Literal["wav"] = "wav"


def create_app(
    asr: Recogniser | None, llm: LanguageModel | None, tts: Synthesiser | None
) -> FastAPI:
    app = FastAPI(openapi_url=None)
    asr_lane, llm_lane, tts_lane = Lane(), Lane(), Lane()

    @app.get("/v1/models")
    async def models() -> Response:
        names = [model.name for model in (asr, llm, tts) if model]
        data = [{"id": name, "object": "model", "owned_by": "local"} for name in names]
        return JSONResponse({"object": "list", "data": data})

    @app.post("/v1/audio/transcriptions")
    async def transcriptions(
        request: Request,
        file: UploadFile,
        model: Annotated[str, Form()],
        language: Annotated[str, Form()] = "en",
        response_format: Annotated[Literal["json"], Form()] = "json",
    ) -> Response:
        work = _named(model, asr).transcribe(await file.read(), language)
        job = await asr_lane.start(work, request)
        text = "".join([segment async for segment in job]).strip()
        return JSONResponse({"text": text}, headers=job.headers)

    @app.post("/v1/chat/completions")
    async def chat(request: Request, body: ChatRequest) -> Response:
        model = _named(body.model, llm)
        work = model.generate(body.prompt(), body.token_limit(), body.temperature)
        job = await llm_lane.start(work, request)
        if not body.stream:
            return JSONResponse(await completion(body, job), headers=job.headers)
        return StreamingResponse(
            events(body, job), headers=job.headers, media_type="text/event-stream"
        )

    @app.post("/v1/audio/speech")
    async def speech(request: Request, body: SpeechRequest) -> Response:
        model = _named(body.model, tts)
        if body.voice not in (None, model.voice):
            raise RequestError(f"The only voice is {model.voice}.", "voice_not_found")
        job = await tts_lane.start(model.speak(body.input), request)
        return StreamingResponse(job, headers=job.headers, media_type="audio/wav")

    @app.exception_handler(RequestError)
    async def refuse(_: Request, error: RequestError) -> Response:
        body = {"message": str(error), "code": error.code}
        return JSONResponse({"error": body}, error.status)

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(
        request: Request, error: RequestValidationError
    ) -> Response:
        first = error.errors()[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        return await refuse(request, RequestError(message, "invalid_request"))

    return app


def _named(name: str, model: Model | None) -> Model:
    if model is None or model.name != name:
        message = f"The only model is {model.name}." if model else "No model is loaded."
        raise RequestError(message, "model_not_found", 404)
    return model
