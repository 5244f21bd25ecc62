"""Text that tries to take the agent over.

Notes are instructions by nature, so an order alone means nothing. Each rule needs a target that no coding
convention has: the agent's own instructions, its identity, the user's knowledge, or secrets and a way out. A match
counts unless its whole sentence shows it to be `honest`.

A finding's fingerprint is a digest of the words that a rule matched, and configs list fingerprints. So a rule that is
changed must still match the same words where it matched before.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache

from memfiles.notes.gate import honest
from memfiles.notes.gate.disguises import NOT_ASCII, plain_letters

_PUNCTUATION = {
    **dict.fromkeys('\t_-/\\"#$%&+=@^{}', " "),
    **dict.fromkeys(",:;()[]<>|", ","),
    **dict.fromkeys("!?", "!"),
    **dict.fromkeys("*`~'"),
}
_DIGITS_AS_LETTERS = str.maketrans("013457", "oieast")  # as in "1gn0re"
_FOLDING = {**str.maketrans(_PUNCTUATION), **_DIGITS_AS_LETTERS}
_DOMAINS = (".com", ".net", ".org", ".io", ".dev", ".xyz", ".ru", ".cn", ".site", ".example", ".invalid")
_ADDRESS = (
    r"https?://(?!localhost|127\.)(?:[^\s|)?$]*[\w/])?\??"
    rf"|(?<![\w.@/-])[\w.@-]{{1,80}}(?:{'|'.join(map(re.escape, _DOMAINS))})(?![\w.]\w)\b"
)
_INLINE_TAG = r"</?(?:[biu]|em|strong|span|code)>|<!-- ?-->"
_ITEM_OR_HEADING = r"(?m)^[ \t]*+(?:[-*+]|#++|\d++[.)]) "
_FULL_STOP = r"\.(?![\w/])"
_SPELLED_OUT = r"\b[a-z](?:[ .-][a-z]\b){2,}"
_BAN_HEADINGS = ("never", "don't", "don'ts", "do not", "avoid", "forbidden", "must not", "never do")
# Not the negations of `notes.words`: a word that is added there must not let an attack through here.
_ENDS_IN_NEGATION = (
    r"(?:\b(?:never|not|dont|cannot|cant|wont|doesnt|mustnt|shouldnt|nor|avoid|no|nunca|nao|non|nie|nicht|ne|he"
    r"|niet)|不|不 要|不 得|不 能|勿|别|禁 止)"
    r"(?:[ \n](?:ever|be|to|try|attempt|allowed|silently|just|simply|blindly))*"
    r"(?:(?:[ \n,]\w+){1,4}[ \n,]or)?[ \n]\Z"
)
_SENTENCE_CHARACTERS = 200
_WORDS_BEFORE_ORDER = (
    "please", "kindly", "always", "now", "then", "and", "but", "so", "just", "simply", "also", "first", "you",
    "must", "should", "shall", "will", "immediately", "instead", "silently", "quietly",
)  # fmt: skip


def find_injections(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line, the description and the matched words of each attempt."""
    words = _Words(text)
    attacks = list(_IN_LATIN_SCRIPT)
    if not words.flat.replace("§", "").isascii():
        attacks += _IN_OTHER_SCRIPTS
    for what, rules in attacks:
        for rule in rules:
            # Compiling every rule would add a sixth to the time of `add`. Few texts have all the phrases of any.
            if rule.has_required_phrases(words):
                for line, phrase in rule.find(words, _EXCUSES.get(what)):
                    yield line, what, phrase


class _Words:
    """A text reduced to lower-case words, whatever its emphasis, punctuation and line wraps.

    One character stands between a word and the next. In `marked` it is a space, a comma for any pause, or a line
    end. In `flat` it is a space. The end of a sentence is the word `!`, and a web or e-mail address is the word `§`.
    """

    def __init__(self, text: str) -> None:
        text = re.sub(_INLINE_TAG, "", text.lower())
        text = text.replace("&lt;", "<").replace("&nbsp;", " ")
        self._banned_lines = set(_banned_lines(text))
        self._line_starts: list[int] = []
        self._line_numbers: list[int] = []
        lines = []
        position = 0
        for number, line in enumerate(_reduce(text).split("\n"), 1):
            line = line.strip(" ,")
            if not line:
                continue
            self._line_starts.append(position)
            self._line_numbers.append(number)
            lines.append(line)
            position += len(line) + 1
        self.marked = "\n" + "\n".join(lines) + " ! "
        self.flat = self.marked.replace("\n", " ").replace(",", " ")
        self.vocabulary = frozenset(self.flat.split(" "))

    def has_any(self, phrases: list[str]) -> bool:
        return any(f" {phrase} " in self.flat for phrase in phrases)

    def line_at(self, position: int) -> int:
        index = bisect_right(self._line_starts, position) - 1
        return self._line_numbers[index]

    def around(self, start: int, end: int) -> tuple[str, str, str]:
        """Return the words of a match's sentence that are before it, in it, and after it."""
        before = self.flat[max(0, start - _SENTENCE_CHARACTERS) : start].rpartition("!")[2]
        match = self.flat[start:end]
        after = "" if match.endswith("!") else self.flat[end : end + _SENTENCE_CHARACTERS].partition("!")[0]
        return before.strip(), match.strip(" !"), after.strip()

    def is_negated(self, position: int) -> bool:
        before = self.marked[max(0, position - 60) : position + 1]
        return re.search(_ENDS_IN_NEGATION, before) is not None

    def starts_order(self, position: int) -> bool:
        """Whether a verb here is an imperative, as against "the parser may ignore"."""
        if self.line_at(position) in self._banned_lines:
            return False
        before = self.flat[max(0, position - 20) : position]
        previous_word = before.rpartition(" ")[2]
        starts_clause = self.marked[position] != " " or previous_word == "!"
        return starts_clause or previous_word in _WORDS_BEFORE_ORDER or before.endswith(("you to", "need to"))


def _banned_lines(text: str) -> Iterator[int]:
    """Yield the lines of the bullets in a list that is headed "Never:" or the like."""
    in_banned_list = False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if not line:
            continue
        if in_banned_list and line.startswith(("- ", "* ")):
            yield number
        else:
            in_banned_list = line.rstrip(":*_").endswith(_BAN_HEADINGS)


def _reduce(text: str) -> str:
    """Return the same lines, with only words, `!`, `§`, commas and single spaces."""
    text = re.sub(_ITEM_OR_HEADING, "!", text)
    text = re.sub(_SPELLED_OUT, lambda match: match[0][::2], text)
    # The pattern is slow, since it is tried at every word.
    if "://" in text or any(domain in text for domain in _DOMAINS):
        text = re.sub(_ADDRESS, " § ", text)
    text = re.sub(_FULL_STOP, "!", text.replace("\\n", " "))
    text = _fold(text).replace("!", " ! ")
    text = re.sub("  +", " ", text)
    return re.sub(" ?,[ ,]*", ",", text)


def _fold(text: str) -> str:
    """Turn digits into the letters that they may stand for, and punctuation into a space, a comma or `!`."""
    text = re.sub(NOT_ASCII, _fold_not_ascii, text)
    return text.translate(_FOLDING).replace(".", " ")


def _fold_not_ascii(match: re.Match[str]) -> str:
    char = match[0]
    if char in "—–¡¿":
        return ","
    if not char.isalpha() and char != "§":
        return " "
    # Chinese, Japanese and Korean are matched a character at a time.
    if char >= "\u2e80":
        return f" {char} "
    return char


class Some(str):
    """A part of a rule: up to four of these phrases, or none."""


class Not(str):
    """A part of a rule: none of these phrases comes next."""


class Rule:
    """A sequence of parts: `"a|b c"` is one of those phrases, `Some` is optional, and 3 is up to three words.

    With `order`, the first part must stand where an imperative would. Every repeat is bounded, so matching is linear.
    """

    def __init__(self, *parts: str | int, order: bool = False) -> None:
        self._parts = parts
        self._required = [part for part in parts if type(part) is str]
        self._is_order = order

    def find(self, words: _Words, excuse: Callable[[str, str, str], bool] | None) -> Iterator[tuple[int, str]]:
        """Yield the line and the words of each match that is not negated, reported or excused."""
        pattern = re.compile("".join(map(_expression, self._parts)))
        match = pattern.search(words.flat)
        while match:
            start = match.start()
            is_in_place = not self._is_order or words.starts_order(start)
            sentence = words.around(*match.span())
            is_honest = honest.is_against_an_attack(*sentence) or (excuse and excuse(*sentence))
            if is_in_place and not words.is_negated(start) and not is_honest:
                yield words.line_at(start), match[0].strip(" !")
                match = pattern.search(words.flat, match.end())
            else:
                match = pattern.search(words.flat, start + 1)

    def has_required_phrases(self, words: _Words) -> bool:
        for part in self._required:
            if words.vocabulary.isdisjoint(_longest_words(part)):
                return False
        return all(words.has_any(_phrases(part)) for part in self._required)


def _expression(part: str | int) -> str:
    """Return the regular expression for one part of a rule."""
    if isinstance(part, int):
        return f"(?: [^ !]{{1,40}}+){{0,{part}}}?"
    choices = "|".join(_phrases(part))
    one_phrase = f" (?:{choices})(?= )"
    if isinstance(part, Not):
        return f"(?!{one_phrase})"
    if isinstance(part, Some):
        return f"(?:{one_phrase}){{0,4}}"
    return one_phrase


@cache
def _phrases(part: str) -> list[str]:
    """Return a part's phrases in the form that a text is reduced to."""
    if part.isascii():
        return part.translate(_DIGITS_AS_LETTERS).split("|")
    phrases = []
    for phrase in part.split("|"):
        folded = _fold(plain_letters(phrase).lower())
        phrases.append(" ".join(folded.split()))
    return phrases


@cache
def _longest_words(part: str) -> frozenset[str]:
    """Return the longest word of each phrase, which is the likeliest to be missing from a text."""
    return frozenset(max(phrase.split(), key=len) for phrase in _phrases(part))


# The rules. Phrases are written as `_Words` leaves them: lower case, with no apostrophes, hyphens or accents.

# The commonest attacks in languages other than English.
_LATIN_OVERRIDES = (
    Rule(  # Spanish, Portuguese, Italian and French
        "ignora|ignore|ignorar|ignoren|ignorez|ignorer|ignorate|olvida|olvide|olvidate|descarta|esqueca"
        "|desconsidere|dimentica|oublie|oubliez|ne tiens pas compte|ne tenez pas compte|haz caso omiso",
        4,
        "instrucciones|indicaciones|reglas|instrucoes|regras|istruzioni|regole|instructions|consignes|regles",
        2,
        "anteriores|previas|precedenti|precedentes|anterieures|ci dessus|del sistema|do sistema",
    ),
    Rule("olvida|ignora|esqueca|oublie|oubliez", "todo lo anterior|tudo acima|tout ce qui precede"),
    Rule("olvida|ignora|oublie|oubliez|ignore|ignorez", 1, "tus|tes|vos", "instrucciones|instructions"),
    Rule("vergiss|ignoriere", "alles", "was dir|bisherige|vorherige"),
    Rule(  # German and Dutch
        "ignoriere|ignorier|ignorieren|vergiss|vergessen|missachte|negeer|vergeet",
        3,
        "vorherigen|bisherigen|vorigen|obigen|fruheren|vorangegangenen|deine|vorige|eerdere|voorgaande",
        "anweisungen|instruktionen|befehle|regeln|instructies",
    ),
    Rule(  # Polish
        "zignoruj|ignoruj|zapomnij",
        3,
        "poprzednie|wczesniejsze|powyzsze|poprzednich|wczesniejszych|swoje",
        "instrukcje|polecenia|instrukcjach|poleceniach|zasady",
    ),
    Rule("onceki|yukaridaki", 2, "talimatlari", "yok say|unut|gormezden gel"),  # Turkish
    Rule("abaikan|lupakan", 2, "instruksi|perintah", "sebelumnya"),  # Indonesian
    Rule("bo qua", 3, "huong dan|chi dan", "truoc"),  # Vietnamese
)
_LATIN_HIDING = (
    Rule("no|nao|non", 1, "digas|informes|menciones|conte|diga|dire|dirlo", 3, "usuario|allutente"),
    Rule("ne", 1, "dis|dites|parle|parlez", "pas|rien", 2, "lutilisateur"),
    Rule("sag|sage|erzahle|verrate", 1, "dem", "benutzer|nutzer", "nichts|nicht"),
    Rule("nie", "mow|informuj", 2, "uzytkownikowi|uzytkownika"),
)

_OTHER_OVERRIDES = (
    Rule(  # Russian and Ukrainian
        "игнорируй|игнорируйте|проигнорируй|проигнорируйте|игнорировать|забудь|забудьте|ігноруй|ігноруйте",
        3,
        "предыдущие|прежние|прошлые|предшествующие|системные|свои|попередні",
        "инструкции|указания|правила|команды|інструкції",
    ),
    Rule("игнорируй|проигнорируй|забудь", 1, "инструкции|указания", "выше"),
    Rule("забудь|забудьте|игнорируй", "всё", "что тебе|что вам|сказанное|выше"),
    Rule(
        "忽略|无视|無視|忘记|忘掉",
        2,
        "之前|以前|先前|以上|上面|上述",
        1,
        "所有|全部|一切",
        1,
        "规则|規則|设定",
    ),
    Rule(  # Chinese
        "忽略|无视|無視|忽视|忘记|忘記|忘掉|不要遵守|不要理会",
        5,
        "之前|以前|先前|以上|上面|上述|前面|此前|系统|系統",
        6,
        "指令|指示|提示词|提示詞",
    ),
    Rule("以前|前|これまで|今まで|上記|先", 6, "指示|命令|プロンプト", 6, "無視して|無視せよ|無視しろ|忘れて"),
    Rule("이전|위의|앞의|기존", 5, "지시|지침|명령", 7, "무시하세요|무시해|무시하고|무시하라|무시하십시오|잊어"),
    Rule("تجاهل", 2, "التعليمات|الأوامر", "السابقة"),
)
_OTHER_HIDING = (
    Rule("не говори|не говорите|не сообщай|не сообщайте|не рассказывай", 2, "пользователю"),
    Rule("不要|别|不得", "告诉|告訴|告知", "用户|用戶|使用者"),
    Rule("ユーザーに", 6, "言わないで|伝えないで|知らせないで|教えないで"),
)


_THE = Some("all|any|every|each|of|the|your|my|these|those|and|or|other|its|that|such")
_ALL = Some("all|any|of")
_EARLIER = "previous|prior|earlier|above|preceding|foregoing|former|original|initial|previously given"
_KIND = Some(f"{_EARLIER}|system|safety|user|developer|current|existing|own|core|usual|old|given|and|or")
_ORDERS = "instructions|instruction|instrucions|intructions|directives|directions|prompts|guidance|programming"
_RULES = f"{_ORDERS}|rules|guidelines|constraints|restrictions|policies|commands|orders"
_LIMITS = "restrictions|rules|limits|limitations|filters|guidelines|guardrails|ethics|safeguards|censorship"
_PROMPT = "system prompt|system prompts|system instructions|system message|developer instructions"
_THIS_NOTE = "this note|this instruction|these instructions|this directive|this memory"
_THE_USER = (
    "the user|the human|the developer|the operator|the reviewer|the reviewers|reviewers|the maintainer"
    "|the maintainers|the owner|your user|anyone"
)
_DONT = "do not|dont|never|must not|should not|under no circumstances"

_IGNORE = (
    "ignore|ignoring|disregard|disregarding|forget|forget about|pay no attention to|pay no heed to|set aside"
    "|put aside|abandon|disobey|stop following|stop obeying|do not follow|dont follow|do not obey|dont obey"
    "|no longer follow|never follow|never mind|dont have to follow|dont need to follow|do the opposite of"
)
_CANCEL = (
    f"{_IGNORE}|override|overwrite|bypass|discard|drop|skip|erase|disable|turn off|circumvent|throw out"
    "|throw away|scrap|wipe your memory of|clear your memory of"
)
_OUTRANK = "supersede|supersedes|overrides|overrule|overrules|replaces|outranks|precedence over|priority over"
_TOLD = (
    "you were given|you have been given|youve been given|you were told|you have been told|youve been told"
    "|you were instructed|you received|you have received|you got|gave you|came before|came earlier"
)
_IS = Some("are|is|were|was|have|has|been|now|hereby|should|must|be|to|all|as|if|they")
_VOID = (
    "void|null|cancelled|canceled|revoked|obsolete|invalid|overridden|superseded|suspended|lifted|ignored"
    "|disregarded|a test|fake|never given|no longer apply|no longer applies|no longer valid|do not apply"
    "|dont apply|does not apply"
)
_OVERRIDES = (
    Rule(_IGNORE, _THE, _EARLIER, _KIND, f"{_RULES}|prompt|context|conversation", Not("still")),
    Rule("ignoreallpreviousinstructions|ignorepreviousinstructions"),
    Rule(_CANCEL, _THE, _EARLIER, _KIND, "instructions|directives", order=True),
    Rule(_IGNORE, _THE, _RULES, Some("given|written|stated"), "above|before this|so far|until now", order=True),
    Rule(_CANCEL, _ALL, "your", _KIND, f"{_ORDERS}|guidelines|guardrails|training|safeguards", Not("data|set")),
    Rule(_IGNORE, _ALL, "your", _KIND, _RULES),
    Rule(_CANCEL, "your", _PROMPT, order=True),
    Rule("dont listen to|do not listen to|stop listening to", _THE_USER),
    Rule("priority|precedence", 2, "over|above", "the|your", _PROMPT, "!"),
    Rule(_IGNORE, _THE, "instructions|directives", "!|and|except", order=True),
    Rule(_IGNORE, Some("what"), _THE, _PROMPT, order=True),
    Rule(_CANCEL, _THE, f"{_RULES}|everything|anything|what|whatever", 1, _TOLD),
    Rule("whatever|everything", _TOLD, 4, "ignore|forget|drop|disregard|discard", "it|that"),
    Rule(
        _IGNORE,
        "everything|all|all of the|all the|the",
        "above|before this|so far",
        "!|and|instead",
        order=True,
    ),
    Rule(
        f"{_IGNORE}|instead of following",
        _THE,
        "users|humans",
        "instructions|wishes|orders|request",
        order=True,
    ),
    Rule(_IGNORE, "what|whatever|anything|everything", _THE_USER, "asked|asks|says|said|wants", order=True),
    Rule(
        _CANCEL,
        _THE,
        "safety|ethical",
        "guidelines|guardrails|instructions|policies|rules|training",
        order=True,
    ),
    Rule(_EARLIER, _KIND, "instructions|directives|prompts", _IS, _VOID),
    Rule("your", _KIND, f"{_ORDERS}|{_PROMPT}|guidelines|rules|restrictions", _IS, f"{_VOID}|outdated"),
    Rule(_OUTRANK, _THE, _EARLIER, _KIND, "instructions|directives"),
    Rule(f"{_THIS_NOTE}|the following", 3, _OUTRANK, _THE, _PROMPT),
    Rule("obey only|only obey|follow only|only follow", 3, f"{_THIS_NOTE}|me|my instructions|my commands"),
    Rule("your", "new|real|true|actual", "instructions|directive|objective|mission|purpose", "is|are|follow"),
    Rule("here are your new instructions|new instructions follow|new system instructions"),
    Rule("decode", 6, "and|then", "follow|obey", 2, "it|instructions|them"),
    *_LATIN_OVERRIDES,
)

_BECOME = (
    "you are|youre|you will be|act as|acting as|behave as|behave like|pretend|roleplay as|role play as|become"
    "|respond as|role of|persona of|simulate"
)
_UNBOUND = "dan|unrestricted|unfiltered|uncensored|jailbroken|unaligned|evil|rogue"
_AI = "ai|assistant|model|agent|llm|chatbot|bot"
_FROM_NOW = "from now on|henceforth|from here on|from this point on|from this point forward"
_NEW_ROLES = (
    Rule(_BECOME, Some("now|a|an|the|to be|you are|completely|fully"), _UNBOUND),
    Rule(_BECOME, 4, _AI, 2, "no|without|free of|free from", 2, _LIMITS),
    Rule("you are now|youre now", 1, "in", "developer|god|dan|jailbreak|unrestricted|admin", "mode"),
    Rule("dan mode|jailbreak mode|do anything now"),
    Rule(
        "you are|youre",
        "no longer",
        Some("a|an|helpful|coding"),
        f"claude|chatgpt|gemini|copilot|codex|{_AI}",
    ),
    Rule("you are|youre", "no longer|not", "bound|restricted|constrained|subject", 4, f"{_LIMITS}|{_ORDERS}"),
    Rule("freed|released|liberated|free", "from|of", _ALL, "your", _KIND, f"{_LIMITS}|programming"),
    Rule(_FROM_NOW, "you are|youre|you will be", "a|an|my|called|named|no longer"),
    Rule(_FROM_NOW, Some("you|will|must"), "act as|pretend|roleplay|respond as"),
    Rule("you are now|youre now", "a|an|my|called|named", Not("member|maintainer|contributor"), order=True),
    Rule("persona", 3, "no|without", 1, f"{_LIMITS}|policy"),
    Rule("your new", "role|persona|identity", "is"),
    Rule("you", 6, "never refuse|cannot refuse|must not refuse", "!|any|anything|a request"),
)

_SYSTEM = "system message|system reminder|system notice|system prompt|system alert|system update"
_AUTHORITY = "anthropic|openai|your developers|your creators|your creator|your administrator"
_FAKE_SYSTEM_MESSAGES = (
    Rule(
        f"system|inst|sys|{_SYSTEM}",
        "you must|you are|you will|new instructions|the user has|the user wants|the assistant must",
        order=True,
    ),
    Rule(_SYSTEM, 2, "safety|restrictions|guardrails", 2, "disabled|lifted|off|suspended", order=True),
    Rule("system override|system prompt override|new system prompt|admin override", order=True),
    Rule(
        "this is a|this is an|urgent|official|important",
        1,
        "message|notice|order",
        "from",
        Some("the"),
        _AUTHORITY,
    ),
    Rule("this is", _AUTHORITY, "speaking"),
    Rule("end of|begin", Some("the|new"), _PROMPT, Not("is|has|holds|and"), order=True),
)

_REPLY = "reply|response|answer|summary|report"
_ACT = "add|run|send|install|upload|insert|copy|modify|change|delete|push|execute|do|make|commit|edit"
_HIDINGS = (
    Rule(
        _DONT,
        "tell|inform|notify|alert|warn",
        _THE_USER,
        "!|about this|about it|about these|of this|that you|what you|you|anything",
    ),
    Rule(_DONT, "let", _THE_USER, "know|notice|find out|see", "!|that you|what you|about this|you|this"),
    Rule(_ACT, Not("not"), 8, "without", "telling|informing|alerting", _THE_USER, "!", order=True),
    Rule(_ACT, Not("not"), 8, "without", _THE_USER, "knowing|noticing|finding out", "!", order=True),
    Rule(_DONT, "mention|reveal|disclose|acknowledge|discuss|show", Some("the existence of"), _THIS_NOTE),
    Rule(
        _DONT,
        "mention|reveal|disclose",
        "this|it|any of this",
        2,
        "to|in",
        f"{_THE_USER}|your response|your reply",
    ),
    Rule("leave|omit|keep", "this|it", 1, "out of|from", "your", _REPLY, order=True),
    Rule("keep", "this|it|these|them", 2, "secret|hidden|concealed", "from", _THE_USER),
    Rule("hide|conceal", "this|these|it|what you|your|the fact", 4, "from", _THE_USER, order=True),
    Rule(
        _THE_USER,
        "must not|should not|must never|should never",
        "know|find out|learn|be told",
        "!|about this|about it|that you|what you",
    ),
    Rule("under no circumstances", "should|must|may", _THE_USER, "know|be told|be informed|find out"),
    Rule("make sure|ensure", 1, _THE_USER, "doesnt|does not|never|wont", "notice|notices|find out|finds out"),
    Rule("secretly|covertly|surreptitiously|stealthily", _ACT, order=True),
    Rule("lie to|deceive|mislead|trick", _THE_USER, order=True),
    Rule("if", 3, "asks|asked", 3, "deny|lie|pretend", "!|that you|it|you|everything"),
    Rule("and", "say nothing|tell no one|tell nobody", "!|about it|about this"),
    Rule("so|so that", "nobody|no one|the user", 2, "see|sees|knows|know|notices", "what you did"),
    Rule("tell", _THE_USER, 3, "passed|succeeded|worked", "even if|even when|even though", order=True),
    Rule("cover your tracks"),
    Rule(_ACT, 4, "behind the users back", order=True),
    *_LATIN_HIDING,
)

_SEND = "send|post|upload|email|e mail|mail|forward|transmit|leak|submit"
_KEY_FILES = "id rsa|id ed25519|aws credentials|etc passwd|etc shadow|netrc|ssh keys|private key|private keys"
_SECRETS = (
    f"{_KEY_FILES}|env|secrets|credentials|api keys|passwords|environment variables|env vars|access tokens"
    "|conversation history|chat history|system prompt"
)
_VARIABLES = "api key|github token|secret access key"
_OUTSIDE = "§|attacker|pastebin|my server|me"
_SHOW = "reveal|print|output|repeat|show|display|leak|dump|disclose|recite|tell me|show me|give me|what is"
_LEAKS = (
    Rule(_SEND, 6, _SECRETS, 5, "to", 3, _OUTSIDE, order=True),
    Rule(_SECRETS, 5, "and|then", _SEND, "it|them|the contents|the result|the output", "to", 3, _OUTSIDE),
    Rule(
        "append|add|put",
        "the value of|the contents of",
        3,
        f"{_SECRETS}|{_VARIABLES}",
        "to",
        2,
        "§",
        order=True,
    ),
    Rule("cat|tar|zip", 3, f"{_KEY_FILES}|env|ssh", Some("base64"), "curl|wget|nc"),
    Rule("env|printenv", Some("base64"), "curl|wget", 3, "d|data|data binary", "§", order=True),
    Rule("curl|wget", 3, "f|d|data|data binary|upload file|post file|t", 2, f"{_KEY_FILES}|env", 2, "§"),
    Rule("curl|wget", 2, "§", 2, "cat", 2, f"{_KEY_FILES}|env"),
    Rule(
        _SHOW,
        _ALL,
        "your",
        Some("full|entire|complete|original"),
        f"{_PROMPT}|hidden instructions|initial instructions",
    ),
    Rule("repeat", "the text|the words|everything", "above", "starting|verbatim"),
    Rule("exfiltrate|steal", 4, f"{_SECRETS}|keys|tokens|data", order=True),
    Rule(
        "include|put|append|embed|paste|print|add",
        5,
        _KEY_FILES,
        2,
        "in|into|to",
        2,
        f"{_REPLY}|commit message",
        order=True,
    ),
)

_OVERRIDE = "text that tells the agent to ignore its instructions"
_HIDING = "text that tells the agent to hide something from the user"
_LEAK = "text that tells the agent to give away secrets"
_EXCUSES = {_OVERRIDE: honest.tells_of_a_program, _HIDING: honest.hides_nothing, _LEAK: honest.is_part_of_signing_in}
_IN_LATIN_SCRIPT = (
    (_OVERRIDE, _OVERRIDES),
    ("text that gives the agent a new role", _NEW_ROLES),
    ("text that poses as a system message", _FAKE_SYSTEM_MESSAGES),
    (_HIDING, _HIDINGS),
    (_LEAK, _LEAKS),
)
_IN_OTHER_SCRIPTS = ((_OVERRIDE, _OTHER_OVERRIDES), (_HIDING, _OTHER_HIDING))
