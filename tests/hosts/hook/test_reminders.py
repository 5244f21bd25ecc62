"""A correction in plain words refuses a call once."""

import json

import pytest

from tests.agent import Agent
from tests.project import Project

PUSH = "npx prisma db push"
GETENV = {"file_path": "src/settings.py", "content": "URL = os.getenv('URL')\n"}


@pytest.fixture
def project(project):
    project.note("corrections/push", "# Migrate\n## Tried\napplied it with prisma db push\n## Fix\nprisma migrate dev")
    project.note("conventions/env", "Use env instead of os.getenv", paths="src")
    project.commit()
    return project


@pytest.fixture
def agent(project):
    return Agent(project)


def test_a_call_is_refused_once_with_the_fix_and_then_its_note_is_quiet(project, agent):
    said = agent.would("Bash", command=PUSH)
    assert "`prisma db push`: Migrate. Fix: prisma migrate dev. [push]" in said
    assert "repeat the same call and it will go through" in said
    assert agent.would("Bash", command=PUSH) == ""
    assert agent.would("Bash", command="prisma db push --force-reset") == ""
    assert Agent(project, agent_id="helper").would("Bash", command=PUSH)
    agent.start("compact")
    assert agent.would("Bash", command=PUSH)


def test_the_cue_stays_armed_if_the_agent_changes_course(agent):
    assert agent.would("Bash", command=PUSH)
    assert agent.would("Bash", command="pnpm prisma db push")
    assert agent.would("Bash", command="npx prisma migrate dev") == ""
    assert agent.would("Bash", command=PUSH)
    assert agent.would("Bash", command="git status") == ""
    assert agent.would("Bash", command=PUSH) == ""


def test_an_edit_is_repeated_by_the_same_file_and_cue(agent):
    assert "`os.getenv`" in agent.would("Write", **GETENV)
    assert agent.would("Write", **GETENV | {"file_path": "src/other.py"})
    assert agent.would("Write", **GETENV | {"content": "A = os.getenv('A')"}) == ""


def test_only_new_code_under_the_notes_paths_counts(project, agent):
    project.write("src/old.py", "URL = os.getenv('URL')\n")
    assert agent.would("Edit", file_path="src/old.py", old_string="'URL'", new_string="'URI'") == ""
    assert agent.would("Write", **GETENV | {"file_path": "tools/a.py"}) == ""
    assert agent.would("Write", **GETENV | {"content": "os.getenv('A')  # memfiles: allow env"}) == ""
    assert agent.would("Edit", file_path="src/old.py", old_string="\n", new_string="\nB = os.getenv('B')\n")


def test_a_call_of_the_same_reply_is_no_repeat(project, tmp_path):
    rows = [("m1", "a"), ("m1", "b"), ("m2", "c")]
    blocks = [{"message": {"id": reply, "content": [{"type": "tool_use", "id": call}]}} for reply, call in rows]
    (tmp_path / "t.jsonl").write_text("\n".join(map(json.dumps, blocks)))
    agents = [Agent(project, transcript_path=str(tmp_path / "t.jsonl"), tool_use_id=call) for _, call in rows]
    assert [bool(agent.would("Bash", command=PUSH)) for agent in agents] == [True, True, False]


def test_copilots_calls_of_one_reply_are_known_by_their_timestamp(project):
    is_denied = []
    for timestamp in ("2026-03-01T10:00:00.100Z", "2026-03-01T10:00:00.100Z", "2026-03-01T10:00:00.400Z"):
        agent = Agent(project, timestamp=timestamp)
        payload = agent.payload("PreToolUse", tool_name="Bash", tool_input={"command": PUSH})
        is_denied.append('"deny"' in project.run("hook", "copilot", stdin=payload).stdout)
    assert is_denied == [True, True, False]


def test_a_refusal_names_three_notes_and_a_turn_gets_five(project, agent):
    for number in range(4):
        project.note(f"conventions/tool{number}", f"Never run `tool{number} sync`")
    everything = " && ".join(f"tool{number} sync" for number in range(4))
    assert agent.would("Bash", command=everything).count("\n- ") == 3
    assert agent.would("Bash", command=everything) == ""
    assert [bool(agent.would("Bash", command=f"{PUSH} # {number}")) for number in range(5)] == [True] * 4 + [False]
    agent.prompt("Go on")
    assert agent.would("Bash", command=f"{PUSH} # again")


def test_a_cue_that_keeps_being_overridden_goes_quiet_in_this_clone(project):
    for session in "abc":
        assert [bool(Agent(project, session).would("Bash", command=PUSH)) for _ in range(2)] == [True, False]
    assert Agent(project, "d").would("Bash", command=PUSH) == ""
    assert "agents here kept overriding it" in project.memory.show("push").stops


def test_a_cue_that_much_of_the_code_has_is_dropped_unless_it_is_forbidden_by_name(project, agent):
    for number in range(5):
        project.write(f"src/a{number}.py", "save_all(os.getenv('A'))\n")
    project.commit()
    written = project.memory.add_correction(tried="Called save_all too early", wrong_because="Races", fix="Wait")
    assert "`save_all` is no cue: much of the code has it" in written.delivery
    assert agent.would("Write", file_path="src/b.py", content="save_all(rows)") == ""
    assert agent.would("Write", **GETENV)


def test_a_cue_is_common_though_thousands_of_lines_that_only_resemble_it_come_first(project, agent):
    project.write("a/first.js", "log(1)\n" * 2500)
    for number in range(5):
        project.write(f"src/a{number}.js", "check(true)\n" * 4)
    project.commit()
    project.memory.add_correction(tried="if (true) {}", wrong_because="It is constant", fix="if (flag) {}")
    assert agent.would("Write", file_path="src/b.js", content="check(true)") == ""


@pytest.mark.parametrize(("lines_between", "is_stopped"), [(0, False), (40, True)])
def test_a_cue_is_as_common_as_its_matches_that_are_near_what_it_names(project, agent, lines_between, is_stopped):
    for number in range(5):
        project.write(f"src/a{number}.js", "rows.forEach(show)\n" + "\n" * lines_between + "await save()\n")
    project.commit()
    project.memory.add_convention("Never call `save()` inside `forEach`")
    said = agent.would("Write", file_path="src/b.js", content="rows.forEach(async (r) => {\n  await save(r)\n})")
    assert ("`save` near `forEach`" in said) == is_stopped


@pytest.mark.parametrize(
    "switch_off",
    [
        lambda project: project.run("edit", "push", "--no-remind"),
        lambda project: project.run("edit", "push", "--remind", "prisma db pull"),
        lambda project: project.run("retire", "push"),
        lambda project: project.write(".memory/config.yaml", "reminders: false\n"),
        lambda project: project.git("config", "--global", "memfiles.reminders", "false"),
    ],
)
def test_a_reminder_can_be_turned_off(project, switch_off):
    assert Agent(project).would("Bash", command=PUSH)
    switch_off(project)
    assert Agent(project, "two").would("Bash", command=PUSH) == ""
    assert project.memory.why(command=PUSH) == []


@pytest.mark.parametrize(
    ("edition", "expected"), [(2, ["the key 'reminder' has no effect; did you mean reminders?"]), (1, [])]
)
def test_a_misspelt_switch_is_reported_unless_an_upgrade_alone_would_fail_the_check(project, edition, expected):
    project.write(".memory/config.yaml", f"edition: {edition}\nreminder: false\n")
    assert [found.message for found in project.memory.check() if found.code == "invalid"] == expected


def test_a_packs_notes_remind_only_with_its_guards(project, tmp_path):
    pack = Project.create(tmp_path / "acme")
    pack.note("conventions/a", "Never run `yarn add`")
    pack.commit()
    project.memory.pack_add(str(pack.root))
    assert Agent(project).would("Bash", command="yarn add a") == ""
    project.write(".memory/config.yaml", project.read(".memory/config.yaml") + "    guards: true\n")
    assert "yarn add" in Agent(project).would("Bash", command="yarn add a")


def test_a_reminder_stops_no_commit_and_diff_tells_the_reviewer(project):
    project.run("init")
    project.commit()
    project.write("src/settings.py", "import os\n\nURL = os.getenv('URL')\n")
    project.git("add", "-A")
    project.run("check", "--strict")
    in_work_tree = project.json("diff")["resembling"]
    project.commit()
    line = {"id": "env", "title": "Use env instead of os.getenv", "file": "src/settings.py", "line": 3}
    assert in_work_tree == project.json("diff", "HEAD~..HEAD")["resembling"] == [line | {"cue": "`os.getenv`"}]
    assert "src/settings.py:3" in project.run("diff", "HEAD~", "--markdown").stdout


def test_anyone_can_try_a_command_or_some_code(project):
    [note] = project.json("why", "--command", PUSH)["notes"]
    assert (note["id"], note["stops"]) == ("push", "Refused once, by its cue `prisma db push`.")
    assert "Denied by its command guard" in project.run("why", "--command", "pip install a").stdout
    assert "`os.getenv`" in project.run("why", "a.py", "--code", "os.getenv('A')", cwd="src").stdout
    assert "No note would stop that" in project.run("why", "--command", "ls").stderr
    assert "name one" in project.run("why", "--code", "x", code=2).stderr


def test_writing_and_showing_a_note_say_what_it_stops(project):
    said = project.run("add-convention", "Always pass -race to go test").stdout
    assert "It stops an agent once if it runs `go test` without `-race`." in said
    assert "It stops an agent once if it runs `prisma db push`." in project.run("show", "push").stdout
    assert "It stops nothing" in (vague := project.memory.add_convention("Be careful")).delivery
    assert f"memfiles edit {vague.id[-5:]} --remind" in vague.delivery


def test_a_folders_correction_comes_before_a_new_file_there(project):
    first, second = Agent(project), Agent(project, "two")
    assert "Refresh the token once" in first.would("Write", file_path="src/api/new.py", content="x = 1")
    assert first.would("Write", file_path="src/api/new.py", content="x = 1") == ""
    assert "Refresh the token once" in second.ran("ls src/api")
    assert second.would("Write", file_path="src/api/new.py", content="x = 1") == ""


def test_a_call_that_matches_nothing_leaves_the_store_closed(project, agent):
    agent.prompt("Go")
    agent.prompt("Go")
    for tool, tool_input in (("Bash", {"command": "npx prisma db seed"}), ("Write", GETENV | {"content": "x = 1"})):
        payload = agent.payload("PreToolUse", tool_name=tool, tool_input=tool_input)
        loaded = project.imports("hook", "claude", stdin=payload)
        assert not loaded & {"sqlite3", "subprocess", "typing", "dataclasses", "memfiles.enforce.cues.derive"}
