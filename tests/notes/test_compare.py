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


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Deploy with migrations", "Deploy without migrations"),
        ("Deploy with migrations", "Deploy with no migrations"),
        ("Tests should touch the network", "Tests shouldn't touch the network"),
        ("Tests should touch the network", "Tests shouldn’t touch the network"),
        ("Tests must touch the network", "Tests must not touch the network"),
        ("Workers can share a socket", "Workers can't share a socket"),
        ("Workers can share a socket", "Workers cannot share a socket"),
        ("Workers may share a socket", "Workers may not share a socket"),
        ("Jobs will retry", "Jobs won't retry"),
        ("Jobs need a lock", "Jobs don't need a lock"),
        ("Force pushes are allowed", "Force pushes aren't allowed"),
        ("Force pushes are allowed on main", "Force pushes are forbidden on main"),
        ("Tests should touch the network", "Tests should neither touch the network"),
        ("Migrationen immer vor dem Deploy ausführen", "Migrationen nie vor dem Deploy ausführen"),
        ("Verwende Tabs zum Einrücken", "Verwende keine Tabs zum Einrücken"),
        ("Deploye mit Migrationen", "Deploye ohne Migrationen"),
        ("Tests dürfen das Netzwerk benutzen", "Tests dürfen das Netzwerk nicht benutzen"),
        ("Migrationen vor dem Deploy ausführen", "Nie Migrationen vor dem Deploy ausführen"),
        ("Всегда запускайте миграции перед деплоем", "Никогда не запускайте миграции перед деплоем"),
        ("Используй моки в тестах", "Не используй моки в тестах"),
        ("Деплой с миграциями", "Деплой без миграций"),
        ("Можно пушить в main", "Нельзя пушить в main"),
        ("Utilisez des mocks dans les tests", "N'utilisez pas de mocks dans les tests"),
        ("Poussez sur main", "Ne poussez jamais sur main"),
        ("Usa mocks en las pruebas", "No uses mocks en las pruebas"),
        ("Usar mocks en las pruebas", "No usar mocks en las pruebas"),
        ("Gebruik mocks in tests", "Gebruik geen mocks in tests"),
        ("Używaj mocków w testach", "Nie używaj mocków w testach"),
        ("使用全局变量", "不要使用全局变量"),
        ("必须使用全局变量", "禁止使用全局变量"),
        ("Déployer avec migrations", "Déployer sans migrations"),
        ("DO: Mock browser APIs", "DON'T: Mock browser APIs"),
        ("Commit with --verify", "Commit with --no-verify"),
        ("Commit with --no-verify", "Never commit with --no-verify"),
        ("Always use mocks", "Avoid mocks"),
        ("Squash commits", "Do not squash commits"),
        ("Never deploy without migrations", "Deploy without migrations"),
        ("Run the linter with --fix", "Run the linter without --fix"),
    ],
)
def test_a_negation_of_any_form_and_language_makes_an_opposite(first, second):
    assert both_ways(first, second) == {Verdict.OPPOSITE}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Don't mock browser APIs", "DON'T: Don't mock browser APIs"),
        ("Never click form submits", "❌ DON'T: Never click form submits"),
        ("Never mock browser APIs", "DON'T: mock browser APIs"),
        ("No, use pnpm for installs", "Use pnpm for installs"),
        ("No, never push to main", "Never push to main"),
        ("Never, ever push to main", "Never push to main"),
        ("Never push to main", "Don't push to main"),
        ("Lint before commit", "lint-before-commit"),
        ("Do not force-push to main", "Never force push to main"),
        ("Никогда не пушьте в main", "Не пушьте в main"),
        ("Niemals auf main pushen", "Nie auf main pushen"),
        ("Don't forget to run the tests", "Run the tests"),
    ],
)
def test_two_ways_to_put_one_rule_are_the_same(first, second):
    assert both_ways(first, second) == {Verdict.SAME}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Don't mock the browser APIs at all costs", "DON'T: Mock browser APIs - real ones work"),
        ("Never deploy without migrations", "Deploy with migrations"),
        ("Never deploy without migrations", "Always deploy with migrations"),
        ("Don't use Yoda expressions", "Don't use nested ternary expressions"),
        ("Don't use Yoda expressions", "Don't use lambda expressions"),
        ("Don't use ternary expressions", "Don't use nested ternary expressions"),
        (
            "Don't use regular expressions in hot loops of the parser",
            "Don't use generator expressions in hot loops of the parser",
        ),
        (
            "Never log user passwords or tokens in production services",
            "Never log user emails or tokens in production services",
        ),
        ("Use pnpm", "Use pnpm, not npm"),
        ("Never skip the slow database integration tests", "Run the slow database integration tests"),
        ("Commit with --verify", "Never commit with --no-verify"),
        ("Use blocking sockets", "Use non-blocking sockets"),
        ("Run tests before merging", "Run tests after merging"),
        ("Do not commit without running the tests", "Commit after running the tests"),
        ("使用不同的端口", "使用相同的端口"),
        ("Keep notes short", "Keep notes short, no exceptions"),
        ("Write unit tests", "Write unit tests, not just integration tests"),
        ("The cache is shared between workers", "The cache is shared between workers if not locked"),
        ("Use eval", "Use eval without arguments"),
    ],
)
def test_shared_words_or_one_more_negation_are_not_enough(first, second):
    assert both_ways(first, second) == {Verdict.DIFFERENT}
