"""A model that follows a script, and keeps what it was sent."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Step:
    """A call of `tool` or, without one, an answer. `tokens` is how full the context is said to be."""

    tool: str = ""
    arguments: dict | str = field(default_factory=dict)
    namespace: str = ""
    text: str = "Done."
    tokens: int = 100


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
    if step.tool:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step.tool else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, number):
    call = {"call_id": f"call_{number}", "name": step.tool}
    if step.namespace:
        call["namespace"] = step.namespace
    if not step.tool:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step.text}]}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "input": step.arguments} | call
    else:
        item = {"type": "function_call", "arguments": json.dumps(step.arguments)} | call
    usage = {"input_tokens": step.tokens, "output_tokens": 10, "total_tokens": step.tokens + 10}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item | {"id": f"item_{number}"}},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(step, number):
    part = {"functionCall": {"name": step.tool, "args": step.arguments}} if step.tool else {"text": step.text}
    usage = {"promptTokenCount": step.tokens, "candidatesTokenCount": 10, "totalTokenCount": step.tokens + 10}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_PROTOCOLS = {"/v1/messages": _anthropic, "/v1/responses": _openai, ":streamGenerateContent": _gemini}
