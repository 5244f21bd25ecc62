"""The MCP server, on the official SDK. Its low-level server leaves the schemas and the refusals to us."""

import gc
import tomllib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import anyio
from mcp import MCPError, types
from mcp.server.lowlevel import Server

from memfiles import __version__
from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.gate import scan
from memfiles.notes.note import Note
from memfiles.notes.prose import cut
from memfiles.push.templates import shipped
from memfiles.ui.mcp.handshake import serve_stdio
from memfiles.ui.mcp.tools import TOOLS, Tool, ToolCall, read_arguments

_NOTES = "memfiles://notes/"
_MARKDOWN = "text/markdown"
_PAGE = 200
_MOST_WARNINGS = 3
_MESSAGE_CHARACTERS = 600
_TITLE_CHARACTERS = 200

T = TypeVar("T")


def serve(folder: str) -> None:
    """Answer on stdin and stdout until stdin closes."""
    gc.freeze()
    anyio.run(_serve, folder)


async def _serve(folder: str) -> None:
    await serve_stdio(_server(folder))


def _server(folder: str) -> Server[Any]:
    """Return a server with a handler for each request."""
    texts = tomllib.loads(shipped("mcp.toml"))
    tools = [_describe_tool(name, tool, texts[name]) for name, tool in TOOLS.items()]
    prompts = {name: types.Prompt(name=name, description=text) for name, text in texts["prompts"].items()}
    template = types.ResourceTemplate(name="note", uri_template=_NOTES + "{id}", mime_type=_MARKDOWN)
    tool_list = types.ListToolsResult(tools=tools)
    prompt_list = types.ListPromptsResult(prompts=list(prompts.values()))
    template_list = types.ListResourceTemplatesResult(resource_templates=[template])
    # One at a time, so that calls sent together take effect in their order.
    limiter = anyio.CapacityLimiter(1)

    async def in_turn(work: Callable[..., T], *args: object) -> T:
        return await _in_thread(limiter, partial(work, folder, *args))

    return Server(
        "memfiles",
        version=__version__,
        instructions=texts["instructions"],
        on_list_tools=lambda _, params: _at_once(tool_list),
        on_call_tool=lambda _, params: in_turn(_call_tool, params.name, params.arguments or {}),
        on_list_prompts=lambda _, params: _at_once(prompt_list),
        on_get_prompt=lambda _, params: _at_once(_prompt(prompts, params.name)),
        on_list_resources=lambda _, params: in_turn(_list_resources, params.cursor if params else None),
        on_list_resource_templates=lambda _, params: _at_once(template_list),
        on_read_resource=lambda _, params: in_turn(_read_resource, params.uri),
    )


async def _at_once(result: T) -> T:
    return result


async def _in_thread(limiter: anyio.CapacityLimiter, work: Callable[[], T]) -> T:
    """Run `work` in a thread, and turn its refusal into an error of the protocol."""
    try:
        return await anyio.to_thread.run_sync(work, limiter=limiter)
    except (MemfilesError, OSError) as error:
        raise MCPError(types.INVALID_PARAMS, _safe_message(error)) from None
    finally:
        # The command keeps the collector almost off, and a finished call's databases must not stay open.
        gc.collect()


def _describe_tool(name: str, tool: Tool, texts: dict[str, str]) -> types.Tool:
    # Only the hints that differ from the protocol's defaults, and one that says outright what `retire` is.
    hints = types.ToolAnnotations(open_world_hint=False)
    if tool.effect == "reads":
        hints.read_only_hint = True
    else:
        hints.destructive_hint = tool.effect == "ends"
    return types.Tool(name=name, description=texts["description"], input_schema=tool.schema(texts), annotations=hints)


def _call_tool(folder: str, name: str, given: dict[str, object]) -> types.CallToolResult:
    """Run a tool. A refusal is a result, since the model never sees an error of the protocol."""
    try:
        if name not in TOOLS:
            raise UsageError(f"there is no tool {name[:40]!r}; use one of {', '.join(TOOLS)}")
        tool = TOOLS[name]
        values = read_arguments(name, tool.arguments, given)
        call = ToolCall(folder)
        answer = tool.run(call, **values)
    except (MemfilesError, OSError) as error:
        return types.CallToolResult(content=[types.TextContent(text=_safe_message(error))], is_error=True)
    parts = (scan.defuse(answer).strip("\n"), _warning_lines(call.warnings))
    text = "\n\n".join(filter(None, parts))
    return types.CallToolResult(content=[types.TextContent(text=text)])


def _warning_lines(warnings: list[str]) -> str:
    """Return the first few warnings, each once, and a count of the rest."""
    distinct = list(dict.fromkeys(warnings))
    lines = [f"Warning: {_safe_message(warning)}" for warning in distinct[:_MOST_WARNINGS]]
    rest = len(distinct) - len(lines)
    if rest:
        lines.append(f"Warning: and {rest:,} more; run `memfiles check`")
    return "\n".join(lines)


def _prompt(prompts: dict[str, types.Prompt], name: str) -> types.GetPromptResult:
    if name not in prompts:
        raise MCPError(types.INVALID_PARAMS, f"there is no such prompt; use one of {', '.join(prompts)}")
    content = types.TextContent(text=shipped(f"mcp-{name}.md"))
    message = types.PromptMessage(role="user", content=content)
    return types.GetPromptResult(description=prompts[name].description, messages=[message])


def _list_resources(folder: str, cursor: str | None) -> types.ListResourcesResult:
    """Return one page of the notes. A cursor is the number of notes before its page."""
    if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
        raise UsageError("that cursor is not one of this server's; list again without it")
    try:
        notes = ToolCall(folder).memory.list()
    except NotFoundError:
        # Hosts list resources as they connect, and some give up on a server that refuses.
        notes = []
    start = int(cursor or 0)
    end = start + _PAGE
    resources = [_resource(note) for note in notes[start:end]]
    next_cursor = str(end) if end < len(notes) else None
    return types.ListResourcesResult(resources=resources, next_cursor=next_cursor)


def _resource(note: Note) -> types.Resource:
    return types.Resource(
        uri=_NOTES + quote(note.id, safe=""),
        name=scan.defuse(note.id),
        title=cut(note.title, _TITLE_CHARACTERS),
        mime_type=_MARKDOWN,
    )


def _read_resource(folder: str, uri: str) -> types.ReadResourceResult:
    if not uri.startswith(_NOTES):
        raise NotFoundError(f"there is no such resource; a note is {_NOTES}ID")
    note_id = unquote(uri.removeprefix(_NOTES))
    text = TOOLS["show"].run(ToolCall(folder), id=note_id)
    contents = types.TextResourceContents(uri=uri, mime_type=_MARKDOWN, text=scan.defuse(text))
    return types.ReadResourceResult(contents=[contents])


def _safe_message(problem: Exception | str) -> str:
    """Return a message shortened and defused. It may quote a file's name or an argument, which no gate has seen."""
    return scan.defuse(cut(str(problem), _MESSAGE_CHARACTERS))
