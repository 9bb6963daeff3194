"""Each installed framework with nothing but its defaults. Importing this imports them all."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from anthropic import beta_tool
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.messages import HumanMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from autograder.lessons.frameworks.tools import Function
from autograder.model.api import ScriptedModel
from autograder.model.models import MODEL
from autograder.model.openai_chat import openai_client


def _tool_runner(model: ScriptedModel, task: str, functions: list[Function]) -> str:
    reply = model.client().beta.messages.tool_runner(
        model=MODEL,
        max_tokens=1024,
        tools=[beta_tool(function) for function in functions],
        messages=[{"role": "user", "content": task}],
    )
    return "\n".join(block.text for block in reply.until_done().content if block.type == "text")


def _chat(model: ScriptedModel) -> ChatAnthropic:
    # Its types know only the aliases of these documented arguments.
    return ChatAnthropic(model=MODEL, max_tokens=1024, client=model.client())  # type: ignore[call-arg]


def _last_words(graph: Any, task: str) -> str:
    return str(graph.invoke({"messages": [HumanMessage(task)]})["messages"][-1].text)


def _langgraph(model: ScriptedModel, task: str, functions: list[Function]) -> str:
    chat = _chat(model).bind_tools(functions)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [chat.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(functions))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return _last_words(graph.compile(), task)


def _create_agent(model: ScriptedModel, task: str, functions: list[Function]) -> str:
    return _last_words(create_agent(_chat(model), functions), task)


def _openai_agents(model: ScriptedModel, task: str, functions: list[Function]) -> str:
    agent = Agent(
        name="Support",
        model=OpenAIChatCompletionsModel(MODEL, openai_client(model)),
        tools=[function_tool(function) for function in functions],
    )
    with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already has an event loop
        return str(thread.submit(asyncio.run, Runner.run(agent, task)).result().final_output)


RUN: dict[str, Callable[[ScriptedModel, str, list[Function]], str]] = {
    "tool_runner": _tool_runner,
    "langgraph": _langgraph,
    "create_agent": _create_agent,
    "openai_agents": _openai_agents,
}
