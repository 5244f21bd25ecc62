"""Each agent lives in one module, and one more is one module and one line."""

import ast
import json
import os
import re
import shutil
from pathlib import Path

import pytest

import memfiles
from memfiles.hosts import HOSTS
from memfiles.hosts.host import all_hosts
from tests.agent import Agent

PACKAGE = Path(memfiles.__file__).parent
ANY_NAME = re.compile("|".join(HOSTS), re.IGNORECASE)

SEVENTH = '''
"""A made-up agent, with the default events and replies."""

from memfiles.hosts.host import WARNING, Diagnosis, Host


class Marvin(Host):
    name = "marvin"
    title = "Marvin"
    instructions = (("MARVIN.md",),)
    imports = True
    own_files = ("MARVIN.md",)
    setup_creates = "MARVIN.md"
    hooks_file = ".marvin/hooks.json"
    events = {"SessionStart": None, "PreToolUse": "Bash"}
    mcp_file = ".marvin/mcp.json"

    def diagnose_trust(self, repo):
        return Diagnosis(WARNING, "Marvin trusts nobody", "cheer him up")


HOST = Marvin()
'''


def conditions(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp | ast.While):
            yield node.test
        elif isinstance(node, ast.comprehension):
            yield from node.ifs
        elif isinstance(node, ast.Compare | ast.pattern):
            yield node


def named_in_conditions(source, *, in_any_form):
    """The agents that conditions name: as a whole string or, with `in_any_form`, anywhere in their text."""
    found = set()
    for condition in conditions(ast.parse(source)):
        if in_any_form:
            found.update(ANY_NAME.findall(ast.unparse(condition).lower()))
        else:
            found.update(node.value for node in ast.walk(condition) if isinstance(node, ast.Constant))
    return found & set(HOSTS)


def test_no_condition_names_an_agent_outside_its_module():
    assert named_in_conditions('if host.name == "codex": pass', in_any_form=False) == {"codex"}
    assert named_in_conditions("x = 1 if GEMINI_FILE in files else 2", in_any_form=True) == {"gemini"}
    for path in PACKAGE.rglob("*.py"):
        # Elsewhere a cursor is a page's, and the importers know the agents' files as formats.
        in_hosts = path.is_relative_to(PACKAGE / "hosts")
        own = {path.stem} if path.parent == PACKAGE / "hosts" else set()
        assert named_in_conditions(path.read_text(encoding="utf-8"), in_any_form=in_hosts) <= own, path


def test_each_host_has_the_name_of_its_module():
    assert [host.name for host in all_hosts()] == list(HOSTS)


def modules_of_hook(project, host, payload):
    """The modules of `hosts` that a hook loads."""
    script = (
        "import sys; from memfiles.hosts.hook.entry import main; main(sys.argv[1]); "
        "print(*sys.modules, file=sys.stderr)"
    )
    loaded = project.spawn("python", "-c", script, host, stdin=json.dumps(payload)).stderr.split()
    assert not (project.root / ".git/memfiles/hook-failures.log").exists()
    return {name.split(".")[2] for name in loaded if name.startswith("memfiles.hosts.")}


@pytest.mark.parametrize("host", all_hosts(), ids=HOSTS)
def test_a_hook_loads_its_own_agent_and_nothing_of_setup_or_doctor(project, host):
    project.memory.setup(host.name)
    for event in host.events:
        payload = host.probe(event, "memfiles-doctor-test", str(project.root))
        loaded = modules_of_hook(project, host.name, payload)
        assert not loaded & {"install", "doctor", "transcripts"}
        # Opening the store, a host with rule files refreshes those of any other too.
        if not host.rules or host.read(payload).moment not in ("start", "prompt"):
            assert loaded & set(HOSTS) == {host.name}


@pytest.mark.parametrize("name", HOSTS)
def test_an_agents_module_imports_nothing_slow(project, name):
    script = "import sys, __future__, json, os, re; {}; print(*sys.modules)"
    baseline = project.spawn("python", "-c", script.format("pass")).stdout.split()
    loaded = project.spawn("python", "-c", script.format(f"import memfiles.hosts.{name}")).stdout.split()
    assert [module for module in loaded if module not in baseline and not module.startswith("memfiles")] == []


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
@pytest.mark.real_processes
def test_a_seventh_host_is_one_module_and_one_line(bare_project, tmp_path, monkeypatch):
    copy = tmp_path / "copy"
    shutil.copytree(PACKAGE, copy / "memfiles")
    shutil.copytree(Path(__file__).parents[2] / "templates", copy / "templates")
    (copy / "memfiles/hosts/marvin.py").write_text(SEVENTH)
    table = copy / "memfiles/hosts/__init__.py"
    table.write_text(table.read_text().replace("\n}\n", '\n    "marvin": None,\n}\n'))
    monkeypatch.setenv("PYTHONPATH", str(copy))

    project = bare_project
    assert "or marvin." in " ".join(project.run("setup", "--help").stdout.split())
    project.run("setup", "marvin")
    [entry] = json.loads(project.read(".marvin/hooks.json"))["hooks"]["PreToolUse"]
    assert entry["matcher"] == "Bash"
    assert entry["hooks"][0]["command"].startswith("memfiles hook marvin ")
    assert "@.memory/PREWARM.md" in project.read("MARVIN.md")

    project.note("conventions/utc", "Store times in UTC")
    project.note("corrections/uv", "# Use uv\n## Fix\nRun uv add.", guard="{command: 'pip install'}")
    project.commit()
    project.note("conventions/tabs", "Indent with tabs")
    agent = Agent(project, host="marvin")
    pushed = agent.start()
    assert "Indent with tabs" in pushed
    assert "UTC" not in pushed
    assert "Run uv add." in agent.would("Bash", command="pip install x")

    report = project.json("doctor")
    said = {check["name"]: check["message"] for check in report["checks"] if check["host"] == "marvin"}
    assert said == {
        "hooks": "fired SessionStart, PreToolUse",
        "trust": "Marvin trusts nobody",
        "block": "read through MARVIN.md",
        "mcp": "in .marvin/mcp.json",
        "skill": "in .agents/skills/memfiles",
    }

    project.run("setup", "marvin", "--remove")
    assert not (project.root / ".marvin").exists()
    assert not (project.root / "MARVIN.md").exists()
