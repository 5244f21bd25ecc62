import pytest

from memfiles import MemfilesError

NOTES = {
    "token": "Refresh the token before retrying",
    "cpp": "Build C++ with clang",
    "c": "Plain C needs a header guard",
    "sharp": "C# projects use dotnet format",
    "user": "Call getUserById, which caches",
    "users": "Every user has an id by default, and we get it",
    "chinese": "部署前必须运行数据库迁移",
    "russian": "Запускайте миграции перед выкладкой",
    "polish": "Sprawdź błędy przed wdrożeniem",
    "verify": "Don't commit with --no-verify",
    "path": "The client lives in src/billing/http_client.py",
}


@pytest.fixture
def memory(project):
    for name, text in NOTES.items():
        project.note(name, text)
    return project.memory


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("how do we handle token refresh?", "token"),
        ("retries", "token"),
        ("get_user_by_id", "user"),
        ("getuserbyid", "user"),
        ("数据库", "chinese"),
        ("库", "chinese"),
        ("миграция", "russian"),
        ("bledy", "polish"),
        ("don’t", "verify"),
        ("--no-verify", "verify"),
        ("http_client.py", "path"),
        ("billing", "path"),
        ("c#", "sharp"),
    ],
)
def test_the_right_note_comes_first(memory, query, first):
    assert memory.search(query)[0].id == first


def test_an_identifier_is_found_by_its_words(memory):
    assert "user" in [hit.id for hit in memory.search("user by id")]


def test_a_language_is_not_its_letter(memory):
    assert [hit.id for hit in memory.search("C++")] == ["cpp"]


@pytest.mark.parametrize("query", ["a:b", "NOT", '"', "'", "", "*", "(", "title:x AND y~2", "_", "__/__", "x" * 10_000])
def test_punctuation_is_never_syntax(memory, query):
    assert memory.search(query) == []


def test_an_overlong_query_is_refused(memory):
    with pytest.raises(MemfilesError, match="10,000"):
        memory.search("x" * 10_001)


def test_a_title_outweighs_a_body_and_headings_do_not_match(project):
    project.memory.add("Queues", body="About cache eviction")
    best = project.memory.add("Cache", body="About queue eviction")
    project.memory.add_correction(tried="a", wrong_because="b", fix="c")
    hits = project.memory.search("cache fix")
    assert [hit.title for hit in hits] == ["Cache", "Queues"]
    assert (hits[0].id, hits[0].reasons[0]) == (best.id, "matches cache")
    assert hits[0].score > hits[1].score > 0


def test_filters_apply_before_the_limit_and_ended_notes_are_left_out(project):
    for number in range(12):
        project.note(f"memories/m{number}", "Deploy deploy")
    project.note("decisions/wanted", "Deploy among many other words")
    project.note("decisions/ended", "Deploy", superseded_by="wanted")
    assert len(project.memory.search("deploy")) == 10
    assert [hit.id for hit in project.memory.search("deploy", kind="decision", limit=1)] == ["wanted"]
    assert len(project.memory.search("deploy", kind="decision", all=True)) == 2


def test_a_file_in_the_query_finds_the_notes_that_cover_it(project):
    project.note("a", "Keep components pure", paths="*.{tsx,jsx}")
    assert "is about web/Button.tsx" in project.memory.search("change web/Button.tsx")[0].reasons


def test_a_snippet_never_passes_the_mistake_off_as_advice(project):
    project.memory.add_correction("On a 401", tried="Retry with backoff.", wrong_because="It locks.", fix="Refresh.")
    assert project.run("search", "backoff").stdout.split("\n")[:3] == [
        "On a 401",
        "  Tried: Retry with backoff.",
        "  Fix: Refresh.",
    ]


def test_a_query_may_look_like_an_option(project, memory):
    assert project.json("search", "--no-verify")["notes"][0]["id"] == "verify"
    project.run("search", "token", "--limt", "3", code=2)
