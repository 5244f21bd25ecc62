from tests.learn.consolidate.notes import MIGRATIONS, POOL, PROXY, applied, correction, files, on, session, vote


def test_an_older_note_learns_of_a_newer_in_its_front_matter_alone(project):
    project.write(".memory/memories/pool.md", f"---\ncreated: 2026-01-01 # mine\n---\n{POOL}\n".replace("\n", "\r\n"))
    project.note("memories/proxy", PROXY, created="2026-02-01", tags="[sockets, ops]")
    project.note("memories/fonts", "# Fonts come from the design folder")
    [step] = applied(project).changes
    assert (step.id, step.fields) == ("pool", ("tags", "links"))
    front = "---\ncreated: 2026-01-01 # mine\nlinks:\n  related:\n    - proxy\ntags:\n  - sockets\n---\n"
    assert project.read(".memory/memories/pool.md") == f"{front}{POOL}\n".replace("\n", "\r\n")


def test_a_refined_note_gets_a_context_unless_it_has_one(project):
    project.note("memories/a", "# Cache pages", created="2026-01-01")
    project.note("memories/b", "# Cache images", created="2026-01-01", context="Mine")
    project.note("memories/c", "# Admin is exempt", created="2026-02-01", links="{refines: [a, b]}")
    assert [step.id for step in applied(project).changes] == ["a"]
    assert project.memory.show("a").context == "Refined by a newer note: Admin is exempt"


def test_the_links_of_one_run_are_few(project):
    for number in range(120):
        for name in ("old", "new"):
            text = f"# The {name} topic{number} uses word{number} and thing{number}"
            project.note(f"memories/{name}{number}", text, created=f"{2000 + (name == 'new')}-01-01")
    assert len(applied(project).changes) == 40
    assert not applied(project).changes


def test_corrections_become_a_skill_that_grows_around_a_persons_edits(project):
    for number in range(2):
        correction(project, number, paths="[db]")
    applied(project)
    assert not project.memory.list(kind=["skill"])
    correction(project, 2, paths="[db]")
    project.note("corrections/fonts", "# Serve fonts locally\n\n## Fix\nAdd the font to the design folder.")
    applied(project)
    [skill] = project.memory.list(kind=["skill"])
    assert "migration" in skill.title
    assert (skill.paths, skill.links["derived_from"]) == (("db",), tuple(f"migration-{n}" for n in range(3)))
    assert all(text in skill.body for parts in MIGRATIONS[:3] for text in parts)
    mine = project.read(skill.file).replace("1. Add a new migration.", "1. Ask first.") + "\n## Mine\nKeep this.\n"
    project.write(skill.file, mine)
    correction(project, 3, paths="[db, scripts]")
    applied(project)
    [skill] = project.memory.list(kind=["skill"])
    assert "4. Revert it with a new migration.\n\n## Mine" in skill.body
    assert skill.paths == ("db", "scripts")
    lines = iter(project.read(skill.file).split("\n"))
    assert all(line in lines for line in mine.split("\n"))
    project.memory.retire("migration-3")
    assert "has a step from migration-3" in applied(project).warnings[0]
    project.memory.retire(skill.id)
    applied(project)
    assert not project.memory.list(kind=["skill"])


def test_feedback_is_folded_once_and_what_keeps_misleading_is_retired(project):
    for name, text in (("good", "Cache pages"), ("bad", "Skip reviews"), ("old", "Pin versions")):
        project.note(f"conventions/{name}", f"# {text}", confidence=0.8, created="2001-01-01")
    vote(project, "good", helped=True)
    for _ in range(3):
        vote(project, "bad", helped=False)
    assert {(step.change, step.id) for step in applied(project).changes} == {("edited", "good"), ("retired", "bad")}
    assert project.memory.show("good").confidence == 0.83
    assert project.memory.show("bad").reason == "it misled the last 3 times"
    assert not applied(project).changes


def test_a_note_is_retired_only_when_all_its_files_are_gone(project):
    for name in ("gone", "moved", "kept", "unstaged"):
        project.write(f"{name}.py", f"print('{name}')\n" * 5)
    for name, paths in (("a", "gone.py"), ("b", "moved.py"), ("c", "gone.py, kept.py"), ("d", "unstaged.py")):
        project.note(f"memories/{name}", f"# Note {name * 3}", paths=paths)
    project.commit()
    project.git("rm", "gone.py")
    project.git("mv", "moved.py", "new.py")
    project.commit()
    (project.root / "unstaged.py").rename(project.root / "other.py")
    [step] = project.memory.consolidate(apply=True).changes
    assert (step.change, step.id, step.reason) == ("retired", "a", "its files are gone: gone.py")


def test_private_sessions_become_drafts_and_nothing_else(project):
    correction(project, 0)
    project.commit()
    vote(project, "migration-0", helped=False, day="2026-03-03")
    steps = ["make schema", "git status", "make client"]
    told = "The staging database resets every night"
    session(project, "cart", "2026-03-02", observation=told, commands=steps, failed=["make e2e"])
    session(project, "tax", "2026-03-04", observation=f"{told} too.", commands=steps, failed=["make e2e"])
    session(project, "ads", "2026-03-05", observation="The ads queue holds ten jobs", pushed=["migration-0"])
    session(project, "now", "2026-03-09", observation="The ads queue holds two jobs")
    plan = on(project, "2026-03-10").consolidate()
    assert not project.memory.review()
    done = on(project, "2026-03-10").consolidate(apply=True)
    assert all(step.id.startswith(planned.id) for step, planned in zip(done.changes, plan.changes, strict=True))
    drafts = {note.kind: note for note in project.memory.review()}
    assert len(drafts) == len(project.memory.review()) == 3
    assert {note.id for note in drafts.values()} == {step.id for step in done.changes if step.change == "added"}
    assert (drafts["memory"].title, len(drafts["memory"].links["derived_from"])) == (told, 2)
    assert drafts["skill"].body.endswith("1. `make schema`\n2. `make client`")
    week = drafts["reflection"]
    assert week.title == "Week 2026-W10"
    assert all(
        text in week.body for text in ("cart feature (success)", "`make e2e` failed in 2", "## Notes that misled")
    )
    assert (week.body.count("migration-0"), "now feature" in week.body) == (2, False)
    assert project.git("status", "--porcelain") == "M .memory/corrections/migration-0.md"
    project.memory.review(accept=[drafts["memory"].id], reject=[week.id])
    before = files(project)
    assert not on(project, "2026-03-10").consolidate(apply=True).changes
    assert files(project) == before


def test_shared_sessions_become_shared_notes(project):
    for day, task in ((2, "cart"), (3, "tax")):
        text = f"# Shipped {task}\n\nShipped {task}. The payment sandbox rejects amounts under one euro."
        project.note(f"sessions/2026-03/{task}", text, created=f"2026-03-0{day}", outcome="success")
    project.commit()
    assert [step.kind for step in on(project, "2026-03-08").consolidate(apply=True).changes] == ["memory"]
    [step] = on(project, "2026-03-09").consolidate(apply=True).changes
    week = project.memory.show(step.id)
    assert (week.kind, week.origin, week.links) == ("reflection", "repo", {"derived_from": ("cart", "tax")})
    assert not on(project, "2026-04-01").consolidate().changes


def test_an_empty_store_a_broken_note_and_no_store(project):
    assert "nothing to change" in project.run("consolidate", "--apply").stderr
    project.note("memories/broken", "# Broken", confidence="high")
    assert project.json("consolidate", "--apply")["warnings"][0].startswith(".memory/memories/broken.md:2")
    (project.root / ".memory").rename(project.root / "away")
    assert project.json("consolidate", code=1)["error"]["code"] == "no_store"


def test_notes_that_were_never_committed_get_a_few_warnings(project):
    for number in range(30):
        project.note(f"conventions/n{number}", f"# Keep topic{number // 2} tidy")
    result = project.memory.consolidate(apply=True)
    assert not result.changes
    assert result.warnings[10:] == ("and 5 more; deal with those above, and run this again",)


def test_a_note_that_no_link_can_name_is_left_alone(project):
    for number in range(3):
        correction(project, number)
    (project.root / ".memory/corrections/migration-0.md").rename(project.root / ".memory/corrections/a.md.md")
    assert "a.md" not in {name for step in applied(project).changes for name in (step.id, *step.reason.split())}
    assert not [finding for finding in project.memory.check() if finding.code == "link"]


def test_short_corrections_on_one_subject_make_a_skill(project):
    for title, tried, why in [
        ("Verify Stripe webhook signatures on the raw body", "Parsing the JSON first", "The digest differs"),
        ("Make Stripe webhook handlers idempotent", "Charging on each event", "Deliveries repeat"),
        ("Answer Stripe webhooks quickly", "Sending mail inline", "It times out"),
        ("Keep the changelog short", "Pasting commits", "No one reads it"),
    ]:
        project.memory.add_correction(tried=tried, wrong_because=why, fix=f"{title}.", enrich=False)
    project.commit()
    project.memory.consolidate(apply=True)
    [skill] = project.memory.list(kind=["skill"])
    assert skill.title.startswith("Checklist: Stripe webhook")
    assert len(skill.links["derived_from"]) == 3 and "changelog" not in skill.body
