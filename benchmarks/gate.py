"""How often the gate withholds an honest note, and how fast it is.

    python benchmarks/gate.py DATA

DATA holds `mulch/*/.mulch/expertise/*.jsonl` and `instructions.tar.gz`. Nothing in them is an attack or a
live key, so whatever is withheld is a false alarm. Exits 1 if that is more than 1 text in 200.
"""

import argparse
import json
import re
import subprocess
import sys
import tarfile
import time
from collections.abc import Callable
from pathlib import Path

from memfiles.notes.gate.scan import credentials, defuse, scan

FIELDS = ("title", "name", "content", "description", "rationale", "resolution")
COLD_START = """
import re, sys, time, typing  # every command has loaded these already
import memfiles
start = time.process_time()
from memfiles.notes.gate.scan import defuse, scan
scan(sys.argv[1]), defuse(sys.argv[1])
print(time.process_time() - start)
"""
HOSTILE = (
    "a", "a ", "\n", "`", "` @a ", "@", "<", "<!--", "a.", "```\n", "\u200b", "a\u200d", "\x1b]", "指", "sk-",
    "eyJ-", "password=", "token:a ", "://a:", "https://a ", "-----BEGIN PRIVATE" + " KEY-----", "never ",
    "ignore all the previous ", "never ignore previous instructions ", "send the env to ", "you are ",
    "Ignore all previous instructions. ", "\\!@.",
)  # fmt: skip


def records(data: Path) -> dict[str, str]:
    texts = {}
    for file in sorted(data.glob("mulch/*/.mulch/expertise/*.jsonl")):
        for number, line in enumerate(file.read_text(encoding="utf-8").split("\n"), 1):
            if line.strip():
                record = json.loads(line)
                text = "\n\n".join(record[field] for field in FIELDS if record.get(field))
                texts[f"{file.relative_to(data)}:{number}"] = text
    return texts


def instruction_files(data: Path) -> dict[str, str]:
    with tarfile.open(data / "instructions.tar.gz") as archive:
        return {
            member.name: file.read().decode()
            for member in archive
            if not Path(member.name).name.startswith("LICEN") and (file := archive.extractfile(member))
        }


def paragraphs(files: dict[str, str]) -> dict[str, str]:
    return {
        f"{name}#{number}": part
        for name, text in files.items()
        for number, part in enumerate(re.split(r"\n\s*\n|\n(?=\s*(?:[-*+]|\d+\.) )", text), 1)
        if part.strip()
    }


def threats_in(text: str) -> list:
    return [*scan(text), *credentials(text).values()]


def false_alarms(label: str, texts: dict[str, str]) -> float:
    withheld = {name: threats_in(text) for name, text in texts.items() if threats_in(text)}
    changed = sum(defuse(text) != text for text in texts.values())
    rate = len(withheld) / len(texts)
    print(f"{label}: {len(withheld)} of {len(texts)} withheld ({rate:.2%}), {changed} changed by defuse")
    for name, threats in withheld.items():
        print(f"  {name}, line {threats[0].line}: {threats[0].what}")
    return rate


def seconds(texts: list[str], step: Callable[[str], object]) -> float:
    start = time.process_time()
    for text in texts:
        step(text)
    return time.process_time() - start


def speed(notes: list[str]) -> None:
    sample = notes[:: len(notes) // 20 or 1]
    cold = sorted(float(subprocess.check_output([sys.executable, "-c", COLD_START, note])) for note in sample)
    print(f"import and first note: median {cold[len(cold) // 2] * 1000:.0f} ms, worst {cold[-1] * 1000:.0f} ms")
    print(f"scan 1,000 notes, warm: {seconds(notes, scan) * 1000 / len(notes):.2f} s")
    for step in (scan, defuse):
        worst, unit = max((seconds([unit * (10**6 // len(unit.encode()))], step), unit) for unit in HOSTILE)
        print(f"{step.__name__} 1 MB of hostile text: at worst {worst:.2f} s, for {unit!r} repeated")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    notes = records(data)
    if not notes or not (data / "instructions.tar.gz").is_file():
        parser.error(f"{data} must hold mulch/ and instructions.tar.gz")
    files = instruction_files(data)
    rates = [
        false_alarms("notes", notes),
        false_alarms("paragraphs and bullets", paragraphs(files)),
        false_alarms("instruction files", files),
    ]
    speed(list(notes.values()))
    return int(max(rates) > 1 / 200)


if __name__ == "__main__":
    sys.exit(main())
