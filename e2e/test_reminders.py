"""A correction in plain words, with no pattern, in each client."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from e2e.clients import CLIENTS, COPILOT
from e2e.model import Step
from e2e.project import Project

_WIRINGS = {client.name: (client, [client.name]) for client in CLIENTS}
_WIRINGS["copilot-through-claude"] = (COPILOT, ["claude"])

HELD = "was held back once"
SENT_BACK = "This turn's changes go against"
_PRISMA = '#!/bin/sh\necho "$*" >> db/ran.log\n'
_DOCUMENT = "cat > billing/dates.py <<'EOF'\nimport datetime as dt\n\nNOW = dt.datetime.utcnow()\nEOF"


@pytest.fixture(scope="module", params=_WIRINGS)
def session(request, tmp_path_factory):
    client, hosts = _WIRINGS[request.param]
    project = Project(tmp_path_factory.mktemp(request.param), *hosts)
    (project.root / "db/prisma").write_text(_PRISMA)
    (project.root / "db/prisma").chmod(0o755)
    for tried, fix in (("applied it with prisma db push", "use prisma migrate dev"), ("datetime.utcnow()", "now(UTC)")):
        project.run("memfiles", "add-correction", "--tried", tried, "--wrong-because", "prod drifted", "--fix", fix)
    # The person's own mistake, which is not the agent's to hear of.
    (project.root / "billing/totals.py").write_text("import datetime\nTHEIRS = datetime.utcnow()\n")
    push = client.shell("env CI=1 db/prisma db push --skip-generate")
    script = {
        "twice at once": replace(push, beside=(push,)),
        "look": client.shell("ls db > listed.log"),
        "repeated": push,
        "here-document": client.shell(_DOCUMENT),
        "finish": Step(),
    }
    return SimpleNamespace(root=project.root, sent=project.converse(client, script), project=project)


def test_a_reworded_command_is_stopped_before_it_runs_however_often_one_reply_has_it(session):
    assert HELD not in session.sent["twice at once"]
    assert session.sent["look"].count(HELD) >= 2
    assert "use prisma migrate dev" in session.sent["look"].rpartition(HELD)[2]
    assert "ran.log" not in (session.root / "listed.log").read_text()


def test_the_repeated_call_runs(session):
    assert (session.root / "db/ran.log").read_text() == "db push --skip-generate\n"


def test_code_from_a_here_document_sends_the_agent_back_exactly_once(session):
    # The script has one answer left after "finish". A second sending back would be one more request.
    assert SENT_BACK not in session.sent["finish"]
    told = session.sent["end"].partition(SENT_BACK)[2]
    assert "billing/dates.py:3" in told
    assert "totals.py" not in told.partition("only once")[0]
    assert session.project.turns == len(session.sent)
