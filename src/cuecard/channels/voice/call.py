"""One call's pipeline, whatever carries its audio."""

from typing import Any

from pipecat.frames.frames import ErrorFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker, ProcessorUnusablePolicy
from pipecat.transports.base_transport import BaseTransport
from pipecat.workers.runner import WorkerRunner

from cuecard.channels.pipecat import CuecardProcessor
from cuecard.engine.secrets import masked
from cuecard.runtime.hooks import log

from .services import Services

# Short chunks, so that little is already on its way when the caller barges in.
AUDIO: dict[str, Any] = {
    "audio_in_enabled": True,
    "audio_out_enabled": True,
    "audio_out_10ms_chunks": 2,
    "audio_out_end_silence_secs": 0,
}


async def hold(transport: BaseTransport, agent: CuecardProcessor, services: Services, params: PipelineParams) -> None:
    """Until either side hangs up."""
    conversation = agent.conversation
    hearing, speaking = services.hearing(conversation), services.speaking(conversation)
    worker = PipelineWorker(
        Pipeline([transport.input(), *hearing, agent, *speaking, transport.output()]),
        params=params,
        enable_rtvi=False,
        enable_turn_tracking=False,
        idle_timeout_secs=None,  # The floor keeps that time.
        processor_unusable_policy=ProcessorUnusablePolicy.CANCEL,
    )

    async def gone(*_: object) -> None:
        await worker.cancel()

    def failed(_: object, frame: ErrorFrame) -> None:
        cause = masked(frame.error, conversation.machine.journal.secrets)
        log.error("%s failed in the call %s: %s", frame.processor, conversation.id, cause)

    transport.add_event_handler("on_client_disconnected", gone)
    worker.add_event_handler("on_pipeline_error", failed)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
