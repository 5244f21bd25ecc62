"""How firmly a text tells its reader what to do, and the words that show it. A language is added only here.

A missing word errs on the safe side: an unknown verb leaves a bullet in its list, and an unknown heading is carried
into the rule.

These words decide where a file is cut. That is why they are not those of `notes/words.py`: a negation that search
learns must not change which notes a team's files give.
"""

import re
from enum import IntEnum

from memfiles.notes.fragments import CROSSES
from memfiles.notes.prose import introduces, one_line, sentences
from memfiles.notes.tokens import estimate


def _words(spaced: str, unspaced: str = "") -> str:
    """Return a pattern for any of the comma-separated words. Those of `unspaced` need no word boundary."""
    pattern = rf"(?<![\w-])(?:{_alternatives(spaced)})(?![\w-])"
    if unspaced:
        pattern += f"|{_alternatives(unspaced)}"
    return f"(?:{pattern})"


def _alternatives(words: str) -> str:
    return "|".join(word.strip() for word in words.split(","))


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


# These open a clause. Inside one they usually describe: "the cache is never cleared".
OPENS_BAN = _compile(_words("never, (?:do not|don'?t)(?! need| have to), under no circumstances"))
_OPENS_DUTY = _compile(_words("always, ask first, ask before, make sure, be sure, remember to"))
# "Never returns null" and "always enabled" describe.
_HABITUAL = _compile(r"(?:never|always) (?!embed|alias|bias)(?:have an?|\w+[^su\W]s|\w{2,}[^e\W]ed)\b")
_OPENS_WARNING = _compile(_words("avoid, no(?! longer), only, prefer, favou?r"))
_OPENS_CONDITION = _compile(
    _words(
        """when, whenever, if, unless, before, after, while, during, once, until, for, in, on, to, with,
        due to, because, since, as, where, instead of, rather than, by default"""
    )
)
_FILLER = _compile(
    _words("please, also, just, first, then, and, so, you, we, strictly, generally, simply, try to") + ",? "
)
_VERB = _compile(
    _words(
        """accept, add, address, adhere, adopt, aim, allow, annotate, append, apply, ask, assert, assume,
        await, batch, be, begin, break, build, bump, cache, call, capture, catch, centrali[sz]e, check,
        choose, clean, close, co-?locate, combine, comment, commit, communicate, compare, compile, configure,
        confirm, consider, consult, convert, copy, cover, create, declare, default to, define, delete, deploy,
        derive, describe, disable, do, document, drop, edit, emit, employ, enable, end, enforce,
        ensure, escape, exclude, explain, export, expose, extend, extract, fail, fetch, find, fix, flag,
        focus, follow, format, generate, give, go, group, guard, handle, highlight, ignore, implement, import,
        include, indent, initiali[sz]e, inject, inspect, install, isolate, keep, leave, let, leverage, limit,
        link, lint, load, locali[sz]e, log, look, maintain, make, mark, match, maximi[sz]e, measure, mention,
        merge, minimi[sz]e, mirror, mock, modify, move, name, omit, open, optimi[sz]e, order, organi[sz]e,
        parse, pass, pick, pin, place, prefix, preserve, prevent, prioriti[sz]e, propose, protect, provide,
        push, put, raise, re-?run, read, rebase, rebuild, recommend, record, reduce, refactor, refer,
        regenerate, register, reject, release, rely, remove, rename, replace, reply, report, require, reserve,
        resolve, respect, respond, restart, restrict, retry, return, reuse, review, run, saniti[sz]e, save,
        scope, search, send, separate, set, share, show, sign, simplify, skip, sort, specify, split, squash,
        start, stay, stick, stop, store, strive, structure, stub, submit, suggest, tag, take, tell, test,
        think, throw, track, translate, treat, trust, update, use, utili[sz]e, validate, verify, wait, watch,
        work, wrap, write"""
    )
)
# Many of those verbs are nouns too. In "Test files are in spec/" the next words show it.
_NOUN_USE = _compile(
    r"(?!ensure|verify|confirm|check|assume|assert|make|keep|use|write)"
    + r"\S+(?: (?!that|which|what|all|the|an?|each|every|if|it|you|when|how|`)[\w-]+){0,2} "
    + _words("is, are, was, were, has, have, lives?, uses, runs, contains?, can, will, takes, happens?")
    + r"|\S+(?: (?:[\w-]+s|command|system|tool|framework|runner|directory|manager|file|output|suite))?"
    + r"\s*(?:[:(=—–]|- )"
)

# These count anywhere in a sentence.
_EUROPEAN_BANS = r"""niemals, nie (?!ma), verboten, (?:darf|dürfen)(?: \S+)?(?: \S+)?(?: \S+)? nicht, jamais, interdit,
    ne pas, nunca, prohibido, proibido, vietato, nooit, nigdy, никогда, нельзя, запрещ\w+,
    ^не \w+(?:ть|ться|[йиь]те|й)"""
_EUROPEAN_DUTIES = """immer, muss, müssen, toujours, doit, doivent, siempre, sempre, deben?, devem?, altijd, zawsze,
    musi, muszą, всегда, обязательно, долж\\w+"""
BAN = _compile(
    _words(
        """must not, mustn't, must never, should never, shall not, may not, forbidden, prohibited, banned,
        not allowed, not permitted, """
        + _EUROPEAN_BANS,
        """禁止, 严禁, 嚴禁, 不要(?![。）)]|$), 不得, 不准, 不允许, 切勿, 请勿, 绝不, 永远不, ないこと, ないで(?!す),
        てはいけ, てはなら, 厳禁, 금지, 절대, 지 마""",
    )
)
_DUTY = _compile(
    _words(
        "must, shall, (?:is|are) (?:required|mandatory), should always, " + _EUROPEAN_DUTIES,
        "必须, 必須, 务必, 始终, 总是, 一律, 必ず, (?<![非正通異])常に, なければ, 반드시, 항상, 해야",
    )
)
# An order in a language whose verbs aren't listed here, so that its milder orders pass for descriptions.
FOREIGN_ORDER = _compile(_words(f"{_EUROPEAN_BANS}, {_EUROPEAN_DUTIES}, ^kein\\w*, ^никаких"))
_WARNING = _compile(
    _words("should not, shouldn't, vermeiden?, évite[rz], evit[ae]r?, unikaj, избегай\\w*", "避免, 避け, 피하")
)
_ADVICE = _compile(
    _words(
        """should, soll\\w*, verwenden?, nutze, benutze, bevorzuge, utilise[rz], préfére[rz], ^usar?,
        ^utilizar?, prefiere, prefira, używaj, należy, stosuj, используй\\w*, следует""",
        """优先, 尽量, 尽可能, 确保, 应该, 应当, 保持, 遵循, ^(?:合理|适当|严格|统一)?使用, ^请, [运执]行以下,
        ください, すること, べき, 使う, 使用する, 하세요, 할 것, 사용한다""",
    )
)

# The rest are for headings and lead-ins.
FORBIDDING = _compile(
    _words(
        """never, (?<!why )not, no, don'?ts?, avoid\\w*, forbidden, prohibit\\w+, banned, disallowed, discouraged,
        off[- ]limits, anti-?patterns?, nicht, nie, niemals, verboten, vermeiden, jamais, pas, interdits?,
        éviter, nunca, não, evitar, prohibido, proibido, nigdy, unikaj, не, никогда, нельзя, запрещ\\w+""",
        """禁止, 严禁, 不要, 不得, 不准, 不允许, 勿, 绝不, 避免, 反模式, ない, 厳禁, 避け, アンチパターン,
        금지, 지 마, ❌, 🚫, ⛔, ✗, ✘""",
    )
)
REQUIRING = _compile(
    _words(
        """always, must, mandatory, ask, (?:needs?|requires?|with|without) (?:approval|permission),
        approval required, immer, toujours, siempre, sempre, zawsze, всегда""",
        "必须, 必須, 务必, 始终, 必ず, 常に, 반드시, 항상",
    )
)
CONDITIONAL = _compile(
    _words(
        """when, whenever, if, unless, before, after, while, during, until, only, except, without, bad, wrong,
        mistakes?, pitfalls?, deprecated, legacy, optional, wenn, beim?, vor, nach, quand, lors, avant, après,
        si, cuando, quando, antes, después, gdy, przed, jeśli, если, когда, при, перед, после""",
        "[时時前后後](?:[にはの]?\\W*$|[にはの]?[，、（]), 如果, 場合, とき, 際, 경우, 때",
    )
)
# What stands under these is shown, discussed, wished for or reported, and not asked for.
ILLUSTRATING = _compile(
    _words(
        """examples?, samples?, bad, wrong, incorrect, to-?dos?, roadmap, backlog, non-goals, out of scope,
        ideas, wish ?list, nice[- ]to[- ]haves?, someday, for later, ^(?:maybe )?later$, ^planned, open questions,
        ^future(?: (?!agents|sessions|maintainers)\\w+)?$, ^(?:current )?(?:status|progress)$, ^history$,
        recent (?:changes|activity|work), (?:activity|progress|session|work) log,
        what (?:did not|didn't) work, failed attempts, what (?:I|we) tried,
        rejected, myths?, ^(?:old|former|obsolete|previous) rules, ideen, идеи,
        ^(?:\\w+ )?(?:features|capabilities|options|alternatives|parameters)$, changelog, table of contents,
        beispiele?, schlecht, falsch, exemples?, mauvais, ejemplos?, exemplos?, przykład\\w*,
        пример\\w*, плохо""",
        "示例, 例子, 反例, 例如, 错误写法, 错误做法, 悪い例, 良い例, NG例, 예시, ^例, アイデア, 今後の, 未来计划",
    )
)
STEPS = _compile(
    _words(
        "steps?, workflow, process, procedure, order, how to, setup, schritte, étapes, pasos, kroki, шаги",
        "步骤, 流程, 顺序, 手順, 절차",
    )
)
_RULES = "rules?, conventions?, guidelines?, standards?, principles?, practices?, polic(?:y|ies), constraints"
RULES = _compile(_words(_RULES))
# A heading with one of these is taken at its word: all that it lists is a rule. No list of verbs covers every language.
ONLY_RULES = _compile(
    _words(
        """non[- ]?n[eé]go[tc]iables?, \\w*verhandelbar\\w*, grundsätze, \\w*prinzipien, vorgaben, innegociables?,
        принципы, обязательные требования, не обсужда\\w+, незыблем\\w+,
        \\w*regeln, \\w*richtlinien, \\w*konventionen, règles, reglas, convenciones, regras, convenções,
        regole, convenzioni, regels, zasady, reguły, konwencje, правила, соглашения""",
        "规范, 規範, 规则, 規則, 原则, 原則, 约定, 准则, 規約, ルール, 方針, 규칙, 원칙, 컨벤션",
    )
)
# A heading made of these alone says nothing about where a rule applies.
GENERIC = _compile(
    _words(
        _RULES
        + """, agents?, claude, gemini, copilot, cursor, cursorrules, windsurf, codex, md, ai, assistant,
        instructions?, guide, guidance, general, global, key, core, basic, main, important, critical, hard,
        golden, best, code, coding, style, development, project, repo, repository, team, our, the, and, for,
        of, to, this, these, following, follow, here, are, please, notes?, tips, other, misc, miscellaneous,
        additional, boundaries, overview, summary, quick, reference, checklist, learnings, learned, lessons,
        preferences, user, specified, requirements, reminders?, do's, dos, details, regeln, allgemeine?,
        règles, reglas, regras, zasady, правила""",
        """规范, 规则, 原则, 约定, 准则, 基本, 核心, 编码, 代码, 开发, 项目, 通用, 重要, 規約, ルール, 原則,
        コーディング, 開発, 규칙""",
    )
)
# "Python coding standards" puts as much before a rule as "Python" does.
SUBJECT = _compile(
    rf"([^:]+?)(?: (?:coding|code|best|style))? (?:{_words(_RULES)})(?:[ &]+{GENERIC.pattern})*"
    + r"|(.{2,}?) ?(?:规范|規約|规则|ルール)"
)
FILE_NAME = _compile(r"(?:agents|claude|gemini)\.md\b")
# A lead-in with one of these speaks of its items together.
TOGETHER = _compile(_words("both, either, one of, any one, in order, in this order", "之一, 同时, いずれか, 両方"))
BOTH_WAYS = _compile(r"do'?s?\s*(?:and|&|/)\s*don'?ts?")
POINTS_AHEAD = _compile(
    _words(
        "following, follows, these, below, folgende\\w*, suivante?s?, siguientes?, seguintes?, следующ\\w+",
        "以下, 如下, 下列, 次の, 下記, 다음",
    )
)
# A paragraph with one of these depends on the one before it.
POINTS_BACK = _compile(
    _words("above, do(?:ing)? (?:this|that|so), (?:avoid|use) (?:this|that|it)(?=[.!]|$)")
    + "|^"
    + _words(
        """it, its, they, this, that, these, those, then, otherwise, instead, but, however, except\\w*,
        unless, or, if so, if not, in that case, e\\.g\\., for example""",
        "否则, 但是, 然后, 除非, ただし, しかし, その",
    )
)
CONTINUES = _compile(
    _words(
        "then, otherwise, instead(?! of), but, except\\w*, or, if so, if not, in that case",
        "否则, 但是, 然后, ただし",
    )
)
_QUALIFIES = _compile(
    _words("except\\w*, the (?:only|one) exception, unless, but, however, only", "但, 除非, ただし, しかし")
)
_EXCEPTION = _compile(
    _words("the (?:only|one) exceptions?, exceptions?(?=:), except(?= ), however, if (?:that|this|it) fails")
)
PAIRED = _compile(
    _words(
        "bad, good, wrong, right, correct, incorrect, before, after, cause, problem, symptom, solution, q, a",
        "错误, 正确, 悪い例, 良い例",
    )
    + r"\s*[:：]"
)
# "Use `pnpm`, not `npm`" forbids something, however mildly it opens.
REPLACES_CODE = _compile(r"(?:instead of|rather than|[,—] not) (?:\w+ )?`")
# An order whose object is in the item before, as in "Never run it against staging", but not "Keep it simple".
NEEDS_EARLIER_OBJECT = _compile(
    r"(?:(?:never|always|only|do not|don'?t) )?\w+ (?:it|this|that|them|so)"
    r"(?:[.,;!]|$| (?:in|on|at|to|against|for|from|with|without|before|after|when|if|unless|by|again|first|\w+ly)\b)"
)


class Firmness(IntEnum):
    """Only a text that merely describes is false, so `if firmness.of(text)` asks whether it tells what to do."""

    DESCRIBES = 0
    INSTRUCTS = 1
    WARNS = 2
    REQUIRES = 3
    FORBIDS = 4


# The block takes the highest first. All are below 1, so a note that a person records outranks an import.
LOWEST_CONFIDENCE = 0.6
HIGHEST_CONFIDENCE = 0.9
_CONFIDENCE = {
    Firmness.DESCRIBES: LOWEST_CONFIDENCE,
    Firmness.INSTRUCTS: 0.7,
    Firmness.WARNS: 0.8,
    Firmness.REQUIRES: 0.85,
    Firmness.FORBIDS: HIGHEST_CONFIDENCE,
}
# A long rule takes the room of several short ones, so it loses a hundredth for this many tokens.
_TOKENS_PER_POINT = 6
# A rule that names a command or a symbol tells an agent more than "write clean code" does.
_CODE_BONUS = 0.02
# Of a title with more characters than this, the block may show only the first sentence.
LONG_TITLE = 200

_ANYWHERE = (
    (BAN, Firmness.FORBIDS),
    (_DUTY, Firmness.REQUIRES),
    (_WARNING, Firmness.WARNS),
    (_ADVICE, Firmness.INSTRUCTS),
)
# A fence that has been put on one line counts as a span here, unlike in `notes/markdown.py`.
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)")
_EMPHASIS_MARKS = re.compile(r"\*+|(?<!\w)_+|_+(?!\w)")
_ASIDE = re.compile(r'"[^"]*"|“[^”]*”|\([^()]*\)|（[^（）]*）')
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_BEFORE_FIRST_WORD = re.compile(r"^(?:\[[ xX]\]|[^\w`\"“])+")
_CLAUSE_END = re.compile(r"[:;] | [—–-]{1,2} |[—：；]")
_NO_OR_ONLY = re.compile(r"(?i)no |only ")
_KANA = re.compile("[\u3040-\u30ff]")
# Chinese gives orders with these. In Japanese they are nouns: 不要 is "not needed", and not "do not".
_NOUNS_IN_JAPANESE = re.compile("不要|不得|保持|^使用(?!する)")


def of(text: str) -> Firmness:
    """Return the firmness of the firmest sentence in a text."""
    levels = [Firmness.DESCRIBES]
    levels += map(_of_sentence, sentences(plain(text)))
    if text.lstrip().startswith(CROSSES):
        levels.append(Firmness.WARNS)
    return max(levels)


def of_opening(text: str) -> Firmness:
    """Return the firmness of the words that open a text."""
    text = from_first_word(text)
    while filler := _FILLER.match(text):
        text = text[filler.end() :]
    if _HABITUAL.match(text):
        return Firmness.DESCRIBES
    if OPENS_BAN.match(text):
        return Firmness.FORBIDS
    if _OPENS_DUTY.match(text):
        return Firmness.REQUIRES
    if _OPENS_WARNING.match(text):
        return Firmness.WARNS
    if _VERB.match(text) and " " in text and not _NOUN_USE.match(text):
        return Firmness.INSTRUCTS
    return Firmness.DESCRIBES


def of_title(title: str) -> Firmness:
    """Return the firmness of as much of a title as the block is sure to show."""
    if len(title) > LONG_TITLE:
        title, _ = split_after(title, 1)
    return of(title)


def is_whole_order(sentence: str) -> bool:
    """Whether a sentence says what it forbids or requires, as "Never log tokens" does and "Never do this" doesn't."""
    words = from_first_word(sentence)
    opening = OPENS_BAN.match(words) or _OPENS_DUTY.match(words)
    if not opening or introduces(words) or POINTS_AHEAD.search(words) or POINTS_BACK.search(words):
        return False
    action = words[opening.end() :].strip()
    return of_opening(action) == Firmness.INSTRUCTS and not action.lower().startswith("do ")


def confidence(level: Firmness, line: str, bonus: float = 0) -> float:
    """Return the rank of a rule that will take up `line` in the block."""
    code_bonus = _CODE_BONUS if _CODE_SPAN.search(line) else 0
    length_penalty = estimate(line) // _TOKENS_PER_POINT / 100
    bonus += code_bonus - length_penalty
    value = max(_CONFIDENCE[level] + bonus, LOWEST_CONFIDENCE)
    return round(min(value, HIGHEST_CONFIDENCE), 2)


def plain(text: str) -> str:
    """Return a text on one line, without links and emphasis, and with `x` in place of each code span."""
    text = _CODE_SPAN.sub("`x`", one_line(text))
    text = _LINK.sub(r"\1", text)
    return _EMPHASIS_MARKS.sub("", text).replace("’", "'")


def from_first_word(text: str) -> str:
    """Return the plain text past any checkbox or emoji."""
    return _BEFORE_FIRST_WORD.sub("", plain(text))


def without_asides(text: str) -> str:
    """Return a text without quotations and parentheses, which hold words that the sentence itself doesn't say."""
    return _ASIDE.sub("", text).strip()


def without_false_orders(text: str) -> str:
    """Return a Japanese text without the words that would give an order in Chinese, and any other as it is."""
    if _KANA.search(text):
        return _NOUNS_IN_JAPANESE.sub("…", text)
    return text


def split_after(text: str, count: int) -> tuple[str, str]:
    """Return a paragraph's first `count` sentences, and the rest."""
    text = one_line(text)
    end = 0
    for sentence in sentences(text)[:count]:
        end = text.index(sentence, end) + len(sentence)
    return text[:end], text[end:].strip()


def split_after_exceptions(text: str, count: int = 1) -> tuple[str, str]:
    """Return a paragraph's first `count` sentences with any exception that follows them, and the rest."""
    parts = sentences(text)
    while count < len(parts) and _continues(parts[count - 1], parts[count]):
        count += 1
    return split_after(text, count)


def last_clause(sentence: str) -> str:
    """Return what follows a sentence's last comma, colon or dash."""
    _, _, clause = _CLAUSE_END.split(sentence.rstrip(":： "))[-1].rpartition(", ")
    return clause


def _continues(sentence: str, following: str) -> bool:
    """Whether the following sentence has to stay with the one before it."""
    # In "it turns 'x!' into 'x?'" the mark inside the quotes ends nothing.
    if sentence.endswith(("'", '"', ")")) and following[0].islower():
        return True
    return qualifies(following)


def is_exception(text: str) -> bool:
    """Whether an item or a paragraph makes an exception to the one before it, or says what to do if that fails."""
    return bool(_EXCEPTION.match(from_first_word(text)))


def qualifies(sentence: str) -> bool:
    """Whether a sentence opens as an exception to what came before it."""
    return bool(_QUALIFIES.match(from_first_word(sentence)))


def _of_sentence(sentence: str) -> Firmness:
    """Return the firmness of a sentence's firmest word or clause. A question asks for nothing."""
    sentence = without_false_orders(without_asides(from_first_word(sentence)))
    if sentence.endswith(("?", "？")):
        return Firmness.DESCRIBES
    levels = [level for pattern, level in _ANYWHERE if pattern.search(sentence)]
    clauses = _CLAUSE_END.split(sentence)
    # The sentence's first words always count.
    first_part, _, _ = clauses[0].partition(", ")
    levels.append(of_opening(first_part))
    # In "`retries`: set to 0 to disable" the verb documents an option.
    documents_option = clauses[0].startswith("`") and len(clauses[0].split()) == 1
    for clause in clauses:
        levels.append(_of_clause(clause, documents_option=documents_option))
    return max(levels)


def _of_clause(clause: str, *, documents_option: bool) -> Firmness:
    """Return a clause's firmness. A mild order counts only at its start, or after a condition such as "If so,"."""
    parts = clause.split(", ")
    has_condition = _OPENS_CONDITION.match(from_first_word(parts[0]))
    firmest = Firmness.DESCRIBES
    for position, part in enumerate(parts):
        level = of_opening(part)
        is_at_start = position == 0 or has_condition
        is_order = is_at_start and not documents_option and not _NO_OR_ONLY.match(part)
        if is_order or level >= Firmness.REQUIRES:
            firmest = max(firmest, level)
    return firmest
