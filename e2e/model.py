"""A model that follows a script, and keeps what it was sent."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Step:
    """A call of `tool` or, without one, an answer. `tokens` is how full the context is said to be.

    The calls `beside` it are made in the same reply.
    """

    tool: str = ""
    arguments: dict | str = field(default_factory=dict)
    namespace: str = ""
    text: str = "Done."
    tokens: int = 100
    beside: tuple = ()


class Model(ThreadingHTTPServer):
    """`sent[name]` is the text of the request that the step of that name answered, and `sent["end"]` of the last."""

    def __init__(self, client, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.sent = {}
        self.requests = []
        self.client = client
        self._script = [*script.items(), ("end", Step())]
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        """Return the step that answers a request, and the request's number."""
        with self._lock:
            self.requests.append(request)
            # Clients also ask for titles and summaries. The summary holds nothing, so all that returns is ours.
            if not self.client.is_turn(request) or not self._script:
                return Step(text="<summary>Some work was done.</summary>"), len(self.requests)
            name, step = self._script.pop(0)
            self.sent[name] = "\n".join(_strings(request))
            return step, len(self.requests)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0]
        protocol = next((events for ending, events in _PROTOCOLS.items() if route.endswith(ending)), None)
        if not protocol:
            return self.send_error(404)
        step, number = self.server.answer(request)
        body = "".join(map(_server_sent, protocol(step, number))).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def log_message(self, *_):
        pass


def _server_sent(event):
    data = f"data: {json.dumps(event)}\n\n"
    if "type" in event:
        return f"event: {event['type']}\n{data}"
    return data


def _strings(value):
    """Yield every string in a JSON value, but for the keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)


def _anthropic(step, number):
    usage = {"input_tokens": step.tokens, "output_tokens": 10}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    events = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, part in enumerate((step, *step.beside)):
        if part.tool:
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.arguments)}
        else:
            block = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": part.text}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    return [
        *events,
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step.tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, number):
    items = [_openai_item(part, f"{number}_{index}") for index, part in enumerate((step, *step.beside))]
    usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        *({"type": "response.output_item.done", "item": item} for item in items),
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _openai_item(step, name):
    call = {"id": f"item_{name}", "call_id": f"call_{name}", "name": step.tool}
    if step.namespace:
        call["namespace"] = step.namespace
    if not step.tool:
        content = [{"type": "output_text", "text": step.text}]
        return {"id": f"item_{name}", "type": "message", "role": "assistant", "content": content}
    if isinstance(step.arguments, str):
        return {"type": "custom_tool_call", "input": step.arguments} | call
    return {"type": "function_call", "arguments": json.dumps(step.arguments)} | call


def _gemini(step, number):
    calls = [{"functionCall": {"name": part.tool, "args": part.arguments}} for part in (step, *step.beside)]
    usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 10, "totalTokenCount": step.tokens + 10}
    content = {"role": "model", "parts": calls if step.tool else [{"text": step.text}]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


_PROTOCOLS = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _gemini}
