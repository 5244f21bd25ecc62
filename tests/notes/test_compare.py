import pytest

from memfiles.notes.compare import Verdict, compare
from memfiles.notes.note import Content


def both_ways(first, second, paths=((), ())):
    one, other = (Content(kind="convention", title=t, paths=p) for t, p in zip((first, second), paths, strict=True))
    return {compare(one, other), compare(other, one)}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Always squash commits", "Never squash commits"),
        ("Mock the database in tests", "Don’t mock the database in tests."),
        ("Tests must hit the network", "Tests must not hit the network"),
        ("API: always log request bodies", "API: never log request bodies"),
        ("Use pnpm", "Use npm"),
        ("Use `pnpm` for installing packages", "Use npm to install packages"),
        ("Use pnpm, not npm", "Use npm"),
        ("Use pnpm (not npm)", "Use npm, not pnpm"),
        ("Prefer httpx over requests", "Use requests"),
        ("Use structlog for logging", "We use loguru for logging"),
        ("Never use moment", "Use moment for dates"),
        ("Indent with tabs", "Indent with spaces"),
        ("Store times in UTC, not local time", "Store times in local time"),
        ("Enable caching in CI because it is slow", "Disable caching in CI"),
    ],
)
def test_rules_that_nobody_could_follow_together_clash(first, second):
    assert both_ways(first, second) == {Verdict.OPPOSITE}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Use tabs", "Use npm"),
        ("Use pnpm, not npm", "Never use npm"),
        ("Use pnpm, not npm", "Use pnpm"),
        ("Use pnpm for installs, not npm", "Use npm for publishing"),
        ("Use pnpm for installs", "Use npm for publishing"),
        ("Use fixtures in tests", "Use mocks in tests"),
        ("Use Redis for caching", "Use Redis for queues"),
        ("Never log tokens", "Log token refresh failures"),
        ("Never force-push to main", "Never force-push"),
        ("Give queue q1 an owner", "Give queue q2 an owner"),
        ("The scheduler takes a pool (not client)", "Client: retry twice"),
        ("Never", "The"),
    ],
)
def test_rules_that_agree_or_are_about_different_things_do_not(first, second):
    assert both_ways(first, second) == {Verdict.DIFFERENT}


def test_rules_for_different_files_do_not_clash():
    assert both_ways("Use tabs", "Use spaces", (("go/**",), ("py/*.py",))) == {Verdict.DIFFERENT}
    assert both_ways("Use tabs", "Use spaces", (("src/**",), ("src/app/a.py",))) == {Verdict.OPPOSITE}
