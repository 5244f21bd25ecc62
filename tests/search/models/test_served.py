import pytest

from memfiles.search.models import ModelError, SlowError, served, unit
from tests.search.models.server import bag_of_words


def embed(server, texts=("one", "two"), kind="openai", seconds=60, **env):
    return served.connect_embedder(kind, "small", server.url, env).embed(texts, seconds)


@pytest.mark.parametrize(("kind", "route"), [("openai", "/v1/embeddings"), ("ollama", "/api/embed")])
def test_each_api_gives_unit_vectors_in_order(server, kind, route):
    assert embed(server, ["a a", "b"], kind) == [unit(bag_of_words(text, server.size)) for text in "ab"]
    assert server.requests == [(route, None, {"model": "small", "input": ["a a", "b"]})]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>",
        b"\xff\xfe\xfd",
        pytest.param(b"[" * 100_000, id="deep"),
        b'{"embeddings": [[NaN], [1]]}',
        b'{"embeddings": [[1e999], [1]]}',
        None,
        [],
        {"embeddings": None},
        {"embeddings": [[1]]},
        {"embeddings": [[1], [1], [1]]},
        {"embeddings": [[1], [1, 2]]},
        {"embeddings": [[], []]},
        {"embeddings": [[0], [0]]},
        {"embeddings": [["1"], [True]]},
        {"embeddings": [[10**400], [1]]},
        {"embeddings": [[[1]], [[1]]]},
        {"data": [1, 2]},
        {"data": [{"index": 0, "embedding": [1]}] * 2},
    ],
)
@pytest.mark.parametrize("kind", ["openai", "ollama"])
def test_junk_is_refused(server, kind, body):
    server.answer(200, body)
    with pytest.raises(ModelError, match="did not answer with"):
        embed(server, kind=kind)


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (404, {"error": 'model "small" not found'}, "not found.*has the model"),
        (401, {"error": {"message": "hunter2 is\n\x1bwrong"}}, r"\(\[key\] is wrong\).*MEMFILES_EMBEDDINGS_KEY"),
        (429, b"", "try again later"),
        (500, b"<html>", "500; check"),
    ],
)
def test_an_error_gives_its_cause_and_a_fix(server, status, body, said):
    server.answer(status, body)
    with pytest.raises(ModelError, match=said):
        embed(server, MEMFILES_EMBEDDINGS_KEY="hunter2")


def test_an_answer_that_trickles_runs_out_of_time(server):
    def trickle(handler, texts):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        while not server.over.wait(0.01):
            handler.wfile.write(b" ")

    server.script = trickle
    with pytest.raises(SlowError):
        embed(server, seconds=0.2)


def test_a_text_that_is_too_long_is_halved(server):
    too_long = 500, {"error": {"message": "input is too large to process"}}
    server.script = lambda handler, texts: too_long if max(map(len, texts)) > 300 else None
    short, long = embed(server, ["short", "a " * 200 + "b " * 200])
    assert short == unit(bag_of_words("short", server.size))
    assert list(long) == pytest.approx(list(unit(bag_of_words("a b", server.size))))
    server.answer(*too_long)
    with pytest.raises(ModelError, match="too large"):
        embed(server, ["a " * 400])


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_redirect_is_not_followed(server, other_server, status):
    def redirect(handler, texts):
        handler.location = other_server.url + handler.path
        return status, b""

    server.script = redirect
    with pytest.raises(ModelError, match="redirects are not followed"):
        embed(server)
    assert other_server.requests == []


def test_loopback_is_never_reached_through_a_proxy(server, other_server, monkeypatch):
    monkeypatch.setenv("http_proxy", other_server.url)
    embed(server)
    assert (len(server.requests), other_server.requests) == (1, [])


def test_a_key_goes_only_where_it_is_meant_for(server):
    embed(server, OPENAI_API_KEY="theirs")
    embed(server, OPENAI_API_KEY="theirs", MEMFILES_EMBEDDINGS_KEY="ours\n")
    assert [request.key for request in server.requests] == [None, "Bearer ours"]
    default = served.connect_embedder("openai", "small", "", {"OPENAI_API_KEY": "theirs"})
    assert (default.server.url, default.server.key) == ("https://api.openai.com/v1", "theirs")
    assert "theirs" not in repr(default)


@pytest.mark.parametrize(
    ("value", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("[::1]", "http://[::1]:11434"),
        ("gpu.invalid:9000", "http://gpu.invalid:9000"),
        ("https://gpu.invalid/ollama/", "https://gpu.invalid/ollama"),
    ],
)
def test_ollama_host_may_lack_any_part(value, url):
    assert served.connect_embedder("ollama", "small", "", {"OLLAMA_HOST": value}).server.url == url


@pytest.mark.parametrize(
    ("url", "model", "here"),
    [
        ("http://localhost:1", "small", True),
        ("http://127.0.0.2:1", "small", True),
        ("http://[::1]:1", "small", True),
        ("http://localhost:1", "big:120b-cloud", False),
        ("http://localhost.invalid", "small", False),
        ("http://127.0.0.1.invalid", "small", False),
        ("http://192.0.2.1", "small", False),
    ],
)
def test_only_loopback_is_this_machine(url, model, here):
    assert served.connect_embedder("ollama", model, url, {}).on_this_machine is here


@pytest.mark.parametrize(
    "url",
    ["localhost:1", "file:///notes", "http://me:hunter2@localhost", "http://localhost:x", "http://[", "http://a b"],
)
def test_an_odd_address_is_refused_and_not_repeated(url):
    with pytest.raises(ModelError, match="embeddingsUrl is not a plain") as raised:
        served.connect_embedder("openai", "small", url, {})
    assert url not in str(raised.value)
