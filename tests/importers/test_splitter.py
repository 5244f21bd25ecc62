"""Every note from an instruction file must keep its meaning when read alone."""

import re
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfiles.importers.document import parse
from memfiles.importers.splitter import split
from memfiles.notes.note import Content


def notes(text: str) -> list[Content]:
    return [note.content for note in split(parse(dedent(text)))]


def rules(text: str) -> list[str]:
    return [note.title for note in notes(text) if note.kind == "convention"]


def holding(text: str, phrase: str) -> list[Content]:
    found = [note for note in notes(text) if phrase in note.title or phrase in note.body]
    assert found, f"{phrase} was lost"
    return found


def test_a_list_of_rules_becomes_a_convention_each():
    found = notes("""
        # Shop
        ## Database
        - Use one transaction per request. A second one deadlocks the pool.
        - Never edit an applied migration
    """)
    assert [(note.kind, note.title, note.body, note.context) for note in found] == [
        (
            "convention",
            "Database: Use one transaction per request.",
            "A second one deadlocks the pool.",
            "Shop › Database",
        ),
        ("convention", "Database: Never edit an applied migration", "", "Shop › Database"),
    ]


def test_a_heading_that_says_nothing_is_only_context():
    assert rules("# CLAUDE.md\n## General coding rules\n- Use tabs") == ["Use tabs"]
    assert rules("# Shop\n## Python coding standards\n- Use spaces") == ["Python: Use spaces"]


def test_bold_lead_ins_are_carried_into_their_rules():
    assert rules("""
        ## Boundaries

        **Ask first:**

        - Modifying CI workflows

        **Never:**

        - Force push to main
        - Hardcode secrets
    """) == ["Ask first: Modifying CI workflows", "Never: Force push to main", "Never: Hardcode secrets"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Never:\n- {}", "Never"),
        ("**Never**\n\n1. {}\n2. Skip review", "Never"),
        ("## Don't\n- {}", "Don't"),
        ("## Don’ts\n- {}", "Don’ts"),
        ("# Never\n## Git\n### Branches\n- {}", "Never"),
        ("## Things to avoid\nSome history first.\n\n- {}", "avoid"),
        ("## 🚫\n- {}", "🚫"),
        ("- Never:\n  - {}\n  - Skip review", "Never"),
        ("- **Git**\n  - Do not\n    - {}", "Do not"),
        ("- Never:\n- {}\n- Skip review", "Never"),
        ("**Always:**\n- Run the tests\n**Never:**\n- {}", "Never"),
        ("Always\n- Run the tests\nNever\n- {}", "Never"),
        ("**Never:**\n\n**Git:**\n- Skip review\n\n**Branches:**\n- {}", "Never"),
        ("Never:\n\nIn git:\n- Skip review\n\nOn branches:\n- {}", "Never"),
        ("Never:\n- Skip review\n\n```\ngit push -f\n```\n\n- {}", "Never"),
        ("Never:\n\n<!-- keep sorted -->\n\n- {}", "Never"),
        ("Never:\n- Skip review\n* {}", "Never"),
        ("Never:\n\n{}.", "Never"),
        ("Never:\n• {}\n• Skip review", "Never"),
        ("> **Never:**\n\n- {}", "Never"),
        ("> Never:\n> - {}", "Never"),
        ("You must not do any of the following.\n\n- {}", "must not"),
        ("Never do these. The worst are:\n- {}", "Never"),
        ("The following are forbidden.\n\nWe learned the hard way.\n\n- {}", "forbidden"),
        ("## Limits\nThe following are forbidden:\n### Git\n- {}", "forbidden"),
        ("Agents are never allowed to\n- {}", "never"),
        ("<never_do>\n- {}\n</never_do>", "never"),
        ("Bad:\n- {}\n\nGood:\n- Open a pull request", "Bad"),
        ("## Bad examples\n- {}\n- Always skip review", "Bad"),
        ("- Bad: {}\n- Good: Open a pull request", "Bad"),
        ("- ❌ {}\n- ✅ Open a pull request", "❌"),
        ("## When releasing\n- {}\n- Tag the commit", "When releasing"),
        ("# Shop\n## Only in an outage\n### Git\n- {}", "Only in an outage"),
        ("## 禁止事项\n- {}", "禁止"),
        ("## やってはいけないこと\n- {}", "いけない"),
        ("## Niemals\n- {}", "Niemals"),
        ("## Älä koskaan\n- {}", "Älä koskaan"),
        ("# Älä koskaan\n## Git\n- {}\n# Aina\n- Run the tests", "Älä koskaan"),
        ("##\u00a0Never\n-\u00a0Skip review\n-\u3000{}", "Never"),
        ("Never\n=====\n- {}", "Never"),
    ],
)
def test_no_note_reads_the_action_without_what_stands_over_it(text, word):
    action = "Push straight to main"
    for note in holding(text.format(action), action):
        assert word in f"{note.title}\n{note.body}".partition(action)[0]
        if note.kind == "convention":
            assert word in note.title


def test_a_lead_in_ends_where_the_next_one_starts():
    text = "**Never:**\n\n**Git:**\n- Skip review\n\n**Always:**\n- Run the tests\n\n## Style\n- Use tabs"
    assert rules(text) == ["Never › Git: Skip review", "Always: Run the tests", "Use tabs"]


def test_every_sentence_under_never_stays_in_the_title():
    assert rules("Never:\n- Rebase main. Delete a tag.") == ["Never: Rebase main. Delete a tag."]


def test_an_exception_stays_with_its_rule():
    (note,) = notes("- Use named exports. Except in config files. They are easier to grep.")
    assert note.title == "Use named exports. Except in config files."


@pytest.mark.parametrize(
    "items",
    [
        "- Strict mode enabled\n- Target: ES2022\n- JSX: `react-jsx`",
        "- Test files are in `spec/`\n- Build: `make`\n- Log files live in `var/`",
        "- `retries`: Set to 0 to disable\n- `cache`: Use a folder or `None`",
        "- Never returns null\n- Always enabled in production",
    ],
)
def test_bullets_that_describe_stay_together(items):
    (note,) = notes(f"## Code standards\n### TypeScript\n{items}")
    assert (note.kind, note.body, note.confidence) == ("memory", items, None)


@pytest.mark.parametrize("heading", ["Permission model", "Why not Redis", "Files that are not published"])
def test_a_heading_that_only_sounds_firm_makes_no_rules(heading):
    assert rules(f"## {heading}\n- Three roles\n- One table") == []


def test_a_firm_rule_is_taken_out_of_a_description():
    memory, rule = notes("## Stack\n- Postgres 16\n- Redis\n- Never query the replica\n- Nginx")
    assert (memory.body, rule.title) == ("- Postgres 16\n- Redis\n- Nginx", "Stack: Never query the replica")


def test_tables_code_and_prose_stay_whole():
    body = "A shop.\n\n| a | b |\n|---|---|\n| never | x |\n\n```sh\n# Never\n- do not split this\n```"
    (note,) = notes(f"## Overview\n{body}")
    assert (note.kind, note.body) == ("memory", body)


def test_a_comment_holds_no_rules():
    assert rules("<!--\n\n- Never use tabs\n\n-->\n- Use tabs") == ["Use tabs"]


def test_steps_stay_in_order():
    steps = "1. Bump the version\n2. Tag the commit\n3. Push the tag"
    assert [(note.kind, note.body) for note in notes(f"## Releasing\n{steps}")] == [("memory", steps)]
    (note,) = notes(f"Always release in this order:\n{steps}")
    assert (note.kind, note.title, note.body) == ("convention", "Always release in this order:", steps)


def test_numbered_rules_are_not_steps():
    assert rules("## Rules\n1. Use tabs\n2. Keep lines short") == ["Use tabs", "Keep lines short"]


def test_a_list_that_completes_a_sentence_stays_with_it():
    (note,) = notes("A schema change must update both:\n- `schema.sql`\n- the migrations")
    assert (note.title, note.body) == (
        "A schema change must update both:",
        "- `schema.sql`\n- the migrations",
    )


def test_rules_in_prose_and_on_plain_lines():
    assert rules("Use tabs\nNever use var") == ["Use tabs", "Never use var"]
    assert rules("## Paths\nWe run on Windows. Never join paths by hand.") == [
        "We run on Windows. Never join paths by hand."
    ]
    assert rules("```\neval(x)\n```\n\nNever do this.") == []


def test_markdown_inside_tags_and_indented_files_is_read():
    assert rules("<rules>\n# Style\n- Use tabs\n</rules>") == ["Use tabs"]
    assert [note.content.title for note in split(parse("    Key rules\n    - Use tabs\n"))] == ["Use tabs"]


def test_the_firmest_rules_rank_highest_and_all_below_one():
    found = notes("- Use tabs\n- Avoid globals\n- Always run the tests\n- Never skip review")
    confidences = [note.confidence for note in found]
    assert confidences == sorted(set(confidences))
    assert confidences[0] >= 0.6 and confidences[-1] <= 0.9


def test_rules_in_other_languages():
    assert len(rules("# 编码规范\n- 禁止提交密钥\n- 兼容旧版浏览器\n\n# 背景\n- 一个商店\n- 开源")) == 2
    assert len(rules("# メモ\n- 必ずテストを書く\n- main に直接 push しないでください")) == 2
    assert len(rules("## Regeln\n- Tests vor dem Commit ausführen\n- Niemals Schlüssel einchecken")) == 2


LINES = st.sampled_from(
    [
        *("", "", "# {}", "## {}", "### Never {}", "## Rules {}", "**{}:**", "**Never {}**", "{}:", "{}"),
        *("- Use {}", "- Never {}. More {}.", "- {}", "- {}:", "  - Keep {}", "    - {}", "* {}", "-"),
        *("1. Run {}", "2. {}", "Always {}. Then {}:", "The following {}.", "> {}", "> - {}", "• Use {}"),
        *("```", "    {}", "| {} | b |", "|---|---|", "---", "===", "<rules>", "</rules>", "<!-- {} -->"),
        *("[{}]: http://example.com", "- [ ] Add {}", "\t- {}", "Use {}. Never {}.", "Before {}, run:"),
    ]
)


@settings(max_examples=500, deadline=None)
@given(st.lists(LINES, max_size=25))
def test_no_text_is_lost(lines):
    counter = iter(range(100))
    text = re.sub(r"\{\}", lambda _: f"w{next(counter)}w", "\n".join(lines))
    kept = " ".join(f"{note.title} {note.body} {note.context}" for note in notes(text))
    assert set(re.findall(r"w\d+w", text)) == set(re.findall(r"w\d+w", kept))
