"""A Pipecat pipeline for each call, led by a `FlowManager` with three nodes. Text stands in for audio."""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager

from loguru import logger
from pipecat.flows import FlowManager, FlowsFunctionSchema, NodeConfig
from pipecat.frames.frames import LLMMessagesAppendFrame, LLMTextFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.turns.user_turn_strategies import ExternalUserTurnStrategies
from pipecat.workers.runner import WorkerRunner

from .. import flow
from .desk import BOOK, CHECK_TIME, COLLECT, CONFIRM, WRAP_UP, Desk

logger.disable("pipecat")  # Its default level is DEBUG, which would be counted as engine time.


def node(name, task, *functions, **more):
    return NodeConfig(name=name, task_messages=[{"role": "system", "content": task}], functions=list(functions), **more)


def function(tool, handler):
    parameters = tool["parameters"]
    required = parameters.get("required", [])
    return FlowsFunctionSchema(tool["name"], tool["description"], parameters["properties"], required, handler)


async def check_time(arguments, manager):
    result = await manager.state["desk"].check_time(**arguments)
    moves_on = result == "free" and manager.current_node == "collect"
    return result, node("confirm", CONFIRM, CHECK, function(BOOK, book)) if moves_on else None


async def book(arguments, manager):
    result = await manager.state["desk"].book()
    return result, node("wrap_up", WRAP_UP) if result == "booked" else None


CHECK = function(CHECK_TIME, check_time)


class Speaker(FrameProcessor):
    def __init__(self, speak):
        super().__init__()
        self.speak = speak

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMTextFrame):
            self.speak(frame.text)
        await self.push_frame(frame, direction)


@asynccontextmanager
async def agent(client, calendar, folder):
    class Model(OpenAILLMService):
        def create_client(self, **options):
            return client  # Calls share one connection pool, as they do in the other systems.

    async def pick_up(id, speak):
        model = Model(api_key="none", settings=Model.Settings(model=flow.MODEL))
        context = LLMContextAggregatorPair(
            LLMContext([{"role": "assistant", "content": flow.GREETING}]),
            user_params=LLMUserAggregatorParams(user_turn_strategies=ExternalUserTurnStrategies()),
        )
        pipeline = Pipeline([context.user(), model, Speaker(speak), context.assistant()])
        worker = PipelineWorker(pipeline, idle_timeout_secs=None, enable_rtvi=False, enable_turn_tracking=False)
        manager = FlowManager(llm=model, context_aggregator=context, worker=worker)
        manager.state["desk"] = Desk(calendar)
        ready = asyncio.Semaphore(0)

        @worker.event_handler("on_pipeline_started")
        async def started(worker, frame):
            await manager.initialize(node("collect", COLLECT, CHECK, role_message=flow.ROLE, respond_immediately=False))
            ready.release()

        @context.assistant().event_handler("on_assistant_turn_stopped")
        async def replied(aggregator, message):
            if message.content:
                ready.release()

        async def turn(text):
            await worker.queue_frame(LLMMessagesAppendFrame([{"role": "user", "content": text}], run_llm=True))
            await ready.acquire()

        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(worker)
        running.create_task(runner.run())
        calls.push_async_callback(runner.cancel)
        await ready.acquire()
        speak(flow.GREETING)
        return turn

    async with asyncio.TaskGroup() as running, AsyncExitStack() as calls:
        yield pick_up
