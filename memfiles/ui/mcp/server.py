"""The protocol, on the official SDK. Its low-level server leaves the schemas and the refusals to us."""

import gc
import tomllib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from memfiles import __version__
from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.gate import scan
from memfiles.push.templates import shipped
from memfiles.ui.mcp.tools import TOOLS, Call, Tool, read_arguments, shortened

_NOTES = "memfiles://notes/"
_MARKDOWN = "text/markdown"
_PAGE = 200
_MOST_WARNINGS = 3
_MESSAGE_CHARACTERS = 600

T = TypeVar("T")


def serve(folder: str) -> None:
    """Answer on stdin and stdout until stdin closes."""
    gc.freeze()
    anyio.run(_serve, folder)


async def _serve(folder: str) -> None:
    texts = tomllib.loads(shipped("mcp.toml"))
    tools = types.ListToolsResult(tools=[_described(name, tool, texts[name]) for name, tool in TOOLS.items()])
    template = types.ResourceTemplate(name="note", uri_template=_NOTES + "{id}", mime_type=_MARKDOWN)
    prompts = {name: types.Prompt(name=name, description=text) for name, text in texts["prompts"].items()}
    # One at a time, so that calls sent together take effect in their order.
    limiter = anyio.CapacityLimiter(1)

    async def in_turn(work: Callable[..., T], *args: object) -> T:
        try:
            return await anyio.to_thread.run_sync(partial(work, folder, *args), limiter=limiter)
        except (MemfilesError, OSError) as error:
            raise MCPError(types.INVALID_PARAMS, _message(error)) from None
        finally:
            # The command keeps the collector almost off, and a finished call's databases must not stay open.
            gc.collect()

    async def given(result: T) -> T:
        return result

    server: Server[Any] = Server(
        "memfiles",
        version=__version__,
        instructions=texts["instructions"],
        on_list_tools=lambda _, params: given(tools),
        on_call_tool=lambda _, params: in_turn(_call_tool, params.name, params.arguments or {}),
        on_list_prompts=lambda _, params: given(types.ListPromptsResult(prompts=list(prompts.values()))),
        on_get_prompt=lambda _, params: given(_prompt(prompts, params.name)),
        on_list_resources=lambda _, params: in_turn(_list_resources, params.cursor if params else None),
        on_list_resource_templates=lambda _, params: given(
            types.ListResourceTemplatesResult(resource_templates=[template])
        ),
        on_read_resource=lambda _, params: in_turn(_read_resource, params.uri),
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _described(name: str, tool: Tool, texts: dict[str, str]) -> types.Tool:
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {key: argument.schema(texts.get(key, "")) for key, argument in tool.arguments.items()},
    }
    if required := [key for key, argument in tool.arguments.items() if argument.required]:
        schema["required"] = required
    # Only the hints that differ from the protocol's defaults, and one that says outright what `retire` is.
    hints = types.ToolAnnotations(open_world_hint=False)
    if tool.effect == "reads":
        hints.read_only_hint = True
    else:
        hints.destructive_hint = tool.effect == "ends"
    return types.Tool(name=name, description=texts["description"], input_schema=schema, annotations=hints)


def _call_tool(folder: str, name: str, given: dict[str, object]) -> types.CallToolResult:
    """A refusal is a result, since the model never sees an error of the protocol."""
    try:
        if name not in TOOLS:
            raise UsageError(f"there is no tool {name[:40]!r}; use one of {', '.join(TOOLS)}")
        values = read_arguments(name, TOOLS[name].arguments, given)
        call = Call(folder)
        text = TOOLS[name].run(call, **values)
    except (MemfilesError, OSError) as error:
        return types.CallToolResult(content=[types.TextContent(text=_message(error))], is_error=True)
    warnings = [f"Warning: {_message(warning)}" for warning in dict.fromkeys(call.warnings)]
    if len(warnings) > _MOST_WARNINGS:
        warnings[_MOST_WARNINGS:] = [f"Warning: and {len(warnings) - _MOST_WARNINGS:,} more; run `memfiles check`"]
    text = "\n\n".join(filter(None, (scan.defuse(text).strip("\n"), "\n".join(warnings))))
    return types.CallToolResult(content=[types.TextContent(text=text)])


def _prompt(prompts: dict[str, types.Prompt], name: str) -> types.GetPromptResult:
    if name not in prompts:
        raise MCPError(types.INVALID_PARAMS, f"there is no such prompt; use one of {', '.join(prompts)}")
    message = types.PromptMessage(role="user", content=types.TextContent(text=shipped(f"mcp-{name}.md")))
    return types.GetPromptResult(description=prompts[name].description, messages=[message])


def _list_resources(folder: str, cursor: str | None) -> types.ListResourcesResult:
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise UsageError("that cursor is not one of this server's; list again without it")
    try:
        notes = Call(folder).memory.list()
    except NotFoundError:
        # Hosts list resources as they connect, and some give up on a server that refuses.
        notes = []
    start = int(cursor or 0)
    resources = [
        types.Resource(
            uri=_NOTES + quote(note.id, safe=""),
            name=scan.defuse(note.id),
            title=shortened(note.title, 200),
            mime_type=_MARKDOWN,
        )
        for note in notes[start : start + _PAGE]
    ]
    more = start + _PAGE < len(notes)
    return types.ListResourcesResult(resources=resources, next_cursor=str(start + _PAGE) if more else None)


def _read_resource(folder: str, uri: str) -> types.ReadResourceResult:
    if not uri.startswith(_NOTES):
        raise NotFoundError(f"there is no such resource; a note is {_NOTES}ID")
    text = scan.defuse(TOOLS["show"].run(Call(folder), id=unquote(uri.removeprefix(_NOTES))))
    return types.ReadResourceResult(contents=[types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=text)])


def _message(problem: Exception | str) -> str:
    """It may quote a file's name or an argument, which no gate has seen."""
    return scan.defuse(shortened(str(problem), _MESSAGE_CHARACTERS))
