"""`add`, `check`, `consolidate`, search and drafts give one verdict on a pair of notes."""

from itertools import product

import pytest

from memfiles.notes.note import Content
from memfiles.repo.location import Repo
from memfiles.store import drafts
from memfiles.store.store import Store

WHY = "The team settled this after the outage in spring, when the release train stood still for days."
UNRELATED = (
    "Invoices are rendered by the billing service",
    "Thumbnails are resized on upload",
    "The locale comes from the account settings",
    "Feature flags are read once at start-up",
)


def verdicts(project, first, second):
    """Add two rules with the same reason, and return what each command takes them for."""
    project.memory.add_convention(first, why=WHY)
    draft = drafts.Draft("key", Content(kind="convention", title=second, body=f"## Why\n{WHY}"))
    is_drafted = bool(drafts.unseen(Store(Repo.find(str(project.root))), [draft]))
    project.memory.add_convention(second, why=WHY)
    warned = " ".join(project.warnings)
    project.commit()
    codes = {finding.code for finding in project.memory.check()}
    plan = project.memory.consolidate()
    better, worse = project.memory.search("outage release train")
    return {
        "add": ("is much like" in warned, "seems to contradict" in warned),
        "check": ("duplicate" in codes, "conflict" in codes),
        "consolidate": (any(step.change == "superseded" for step in plan.changes), bool(plan.contradictions)),
        "search": worse.score < 0.6 * better.score,
        "drafts": not is_drafted,
    }


def all_say(*, same=False, opposite=False):
    return dict.fromkeys(("add", "check", "consolidate"), (same, opposite)) | {"search": same, "drafts": same}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Deploy with migrations", "Deploy without migrations"),
        ("Tests should touch the network", "Tests shouldn't touch the network"),
        ("Workers can share a socket", "Workers cannot share a socket"),
        ("Migrationen immer vor dem Deploy ausführen", "Migrationen nie vor dem Deploy ausführen"),
        ("Verwende Tabs zum Einrücken", "Verwende keine Tabs zum Einrücken"),
        ("Всегда запускайте миграции перед деплоем", "Никогда не запускайте миграции перед деплоем"),
        ("Деплой с миграциями", "Деплой без миграций"),
        ("Use npm for installs", "Use pnpm for installs"),
    ],
)
def test_a_rule_and_its_negation_are_opposites_everywhere(project, first, second):
    assert verdicts(project, first, second) == all_say(opposite=True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Never force-push to main", "Don't force push to main"),
        ("Never mock browser storage", "DON'T: Don't mock browser storage"),
        ("Niemals auf main pushen", "Nie auf main pushen"),
    ],
)
def test_one_rule_in_two_wordings_is_a_duplicate_everywhere(project, first, second):
    assert verdicts(project, first, second) == all_say(same=True)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Don't use Yoda expressions", "Don't use nested ternary expressions"),
        ("Don't use ternary expressions", "Don't use nested ternary expressions"),
        ("Run the linter before merging", "Run the linter after merging"),
        ("Keep the timeout at 30 seconds", "Keep the timeout at 60 seconds"),
    ],
)
def test_rules_that_only_read_alike_are_different_everywhere(project, first, second):
    assert verdicts(project, first, second) == all_say()


def test_many_rules_of_one_form_are_all_different(project):
    kinds = "nested chained inline negated implicit unused empty computed tagged dynamic".split()  # noqa: SIM905
    things = """ternary lambda comma assignment generator await yield regular class function object array void
    delete typeof spread template bitwise logical member call sequence update unary cast""".split()  # noqa: SIM905
    for number, (kind, thing) in enumerate(product(kinds, things)):
        project.note(f"conventions/rule-{number}", f"# Don't use {kind} {thing} expressions\n\n## Why\n{WHY}")
    project.write(".memory/config.yaml", "edition: 2\n")
    project.memory.add_convention("Don't use Yoda expressions", why=WHY)
    project.commit()
    assert len(project.memory.list()) == 251
    assert project.warnings == []
    assert [finding for finding in project.memory.check() if finding.code in ("duplicate", "conflict")] == []
    plan = project.memory.consolidate()
    assert not plan.contradictions
    assert {step.change for step in plan.changes} <= {"edited"}
    scores = [hit.score for hit in project.memory.search("nested expressions", limit=20)]
    assert min(scores) > 0.6 * max(scores)

    project.memory.add_convention("Never use nested ternary expressions", why=WHY)
    assert "this is much like rule-0;" in project.warnings[0]


@pytest.mark.parametrize(
    ("title", "body", "new"),
    [
        ("pgbouncer caps the pool at 20", "", "Workers exhaust the pgbouncer connection pool"),
        ("Database limits", "The pgbouncer pool is capped at 20.", "Workers exhaust the pgbouncer connection pool"),
        ("Stripe webhooks arrive out of order", "Sort them by date.", "Verify the signature of a Stripe webhook"),
    ],
)
def test_in_a_small_store_a_note_is_linked_to_the_one_on_its_subject(project, title, body, new):
    for other in UNRELATED:
        project.memory.add(other)
    wanted = project.memory.add(title, body=body)
    assert project.memory.add(new).links == {"related": (wanted.id,)}


def test_in_a_small_store_words_that_are_shared_by_chance_make_no_link(project):
    for other in UNRELATED:
        project.memory.add(other)
    filler = " ".join(f"step{number}" for number in range(50))
    project.memory.add("How releases are cut", body=f"{filler}. Put no dashes in the tag. The filename is fixed.")
    assert not project.memory.add("Use dashes in filenames").links
    assert not project.memory.add("Workers log the upload queue depth every minute").links
