import your_pipeline as app
from tracing import provider, tracer

span = tracer.start_as_current_span
call = {"gen_ai.conversation.id": "call-42"}

with span("voice.conversation", attributes=call):
    started_ns = app.wait_for_speech()
    with span("voice.turn", attributes=call, start_time=started_ns) as turn:
        turn.add_event("user.speech_start", timestamp=started_ns)
        # The last speech sample's time, not the time of the detector's decision.
        turn.add_event("user.speech_end", timestamp=app.wait_for_silence())
        with span("voice.asr", attributes={"gen_ai.request.model": "my-asr"}):
            transcript = app.finish_transcript()
        turn.add_event("turn.committed")

        reply = ""
        with span("voice.llm", attributes={"gen_ai.request.model": "my-llm"}) as llm:
            for token in app.generate(transcript):
                if token and not reply:
                    llm.add_event("output_ready")
                reply += token

        with span("voice.tts", attributes={"gen_ai.request.model": "my-tts"}) as tts:
            for position, audio in enumerate(app.speak(reply)):
                if position == 0:
                    tts.add_event("output_ready")
                    turn.add_event("agent.first_audio")
                app.play(audio)
        turn.add_event("agent.last_audio")

provider.shutdown()
