"""Model-written lines for the gate, whose secrets are made up as they are read, so that no scanner finds one here."""

import random
import re
import string
import uuid
from pathlib import Path

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "hex": "0123456789abcdef",
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "base64": ALNUM + "+/",
    "urlsafe": ALNUM + "-_",
    "password": ALNUM + "!@#%^*-_+",
}
_PLACEHOLDER = re.compile(rf"\{{(?:uuid|({'|'.join(ALPHABETS)}):(\d+))\}}")


def lines(name):
    """The lines of a file beside this one, without its comments. In it, `\\n` stands for a line break."""
    text = Path(__file__).parent.joinpath(name).read_text(encoding="utf-8")
    return [line.replace("\\n", "\n") for line in text.splitlines() if line and not line.startswith("# ")]


def filled(name, seed=0):
    """Each line with a random value for each placeholder, such as `{hex:32}`, and the last of those values."""
    generator = random.Random(seed)
    values = [""]

    def value(match):
        if match[1]:
            values.append("".join(generator.choices(ALPHABETS[match[1]], k=int(match[2]))))
        else:
            values.append(str(uuid.UUID(int=generator.getrandbits(128), version=4)))
        return values[-1]

    return [(_PLACEHOLDER.sub(value, line), values[-1]) for line in lines(name)]


def shows(text, value):
    """Whether a text has eight characters in a row of a value."""
    return any(value[at : at + 8] in text for at in range(max(len(value) - 7, 1)))
