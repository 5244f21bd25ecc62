"""How often the gate refuses an honest note or lets a made-up secret through, and how fast it is.

    python -m benchmarks.gate DATA [--gitleaks PROGRAM]

DATA holds `mulch/*/.mulch/expertise/*.jsonl` and `instructions.tar.gz`. Nothing in them is an attack or a
live key, so whatever is withheld is a false alarm. Exits 1 if that is more than 1 text in 200.
"""

import argparse
import json
import re
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from memfiles.notes.gate.scan import credentials, defuse, redact_captured, scan
from tests.notes.gate.made_up import filled, lines, shows

FIELDS = ("title", "name", "content", "description", "rationale", "resolution")
COLD_START = """
import re, sys, time, typing  # every command has loaded these already
import memfiles
start = time.process_time()
from memfiles.notes.gate.scan import credentials, defuse, scan
scan(sys.argv[1]), credentials(sys.argv[1]), defuse(sys.argv[1])
print(time.process_time() - start)
"""
HOSTILE = (
    "a", "a ", "\n", "`", "` @a ", "@", "<", "<!--", "a.", "```\n", "\u200b", "a\u200d", "\x1b]", "指", "sk-",
    "eyJ-", "password=", "token:a ", "://a:", "https://a ", "-----BEGIN PRIVATE" + " KEY-----", "never ",
    "ignore all the previous ", "never ignore previous instructions ", "send the env to ", "you are ",
    "Ignore all previous instructions. ", "\\!@.", "key a1B2c3D4e5F6g7H8 ", "a1B2",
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


def made_up(gitleaks: str | None) -> None:
    """Print what becomes of the model-written lines, each with ten random values."""
    secrets = [pair for seed in range(10) for pair in filled("secrets.txt", seed)]
    refused = {at for at, (text, _) in enumerate(secrets) if threats_in(text)}
    redacted = [redact_captured(text) for text, _ in secrets]
    leaked = sum(shows(text, value) for text, (_, value) in zip(redacted, secrets, strict=True))
    print(f"secrets: {len(refused)} of {len(secrets)} refused, {leaked} left after redaction")
    for name in ("harmless.txt", "honest.txt"):
        print(f"{name}: {sum(bool(threats_in(text)) for text, _ in filled(name))} of {len(lines(name))} refused")
    if gitleaks:
        found = found_by_gitleaks(gitleaks, [text for text, _ in secrets])
        left = found_by_gitleaks(gitleaks, redacted)
        print(
            f"gitleaks finds {len(found)}, {len(found - refused)} of them not refused, and {len(left)} after redaction"
        )


def found_by_gitleaks(program: str, texts: list[str]) -> set[int]:
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number}.txt").write_text(text + "\n", encoding="utf-8")
        report = Path(folder, "report.json")
        options = ("--no-git", "--exit-code=0", f"--source={folder}", f"--report-path={report}")
        subprocess.run([program, "detect", *options], capture_output=True, check=True)
        return {int(Path(finding["File"]).stem) for finding in json.loads(report.read_text(encoding="utf-8"))}


def seconds(texts: list[str], step: Callable[[str], object]) -> float:
    start = time.process_time()
    for text in texts:
        step(text)
    return time.process_time() - start


def speed(notes: list[str]) -> None:
    sample = notes[:: len(notes) // 20 or 1]
    cold = sorted(float(subprocess.check_output([sys.executable, "-c", COLD_START, note])) for note in sample)
    print(f"import and first note: median {cold[len(cold) // 2] * 1000:.0f} ms, worst {cold[-1] * 1000:.0f} ms")
    print(f"scan 1,000 notes, warm: {seconds(notes, threats_in) * 1000 / len(notes):.2f} s")
    for step in (threats_in, defuse):
        worst, unit = max((seconds([unit * (10**6 // len(unit.encode()))], step), unit) for unit in HOSTILE)
        print(f"{step.__name__} 1 MB of hostile text: at worst {worst:.2f} s, for {unit!r} repeated")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--gitleaks", metavar="PROGRAM", help="an outside judge of the made-up secrets")
    args = parser.parse_args()
    data = args.data
    notes = records(data)
    if not notes or not (data / "instructions.tar.gz").is_file():
        parser.error(f"{data} must hold mulch/ and instructions.tar.gz")
    files = instruction_files(data)
    rates = [
        false_alarms("notes", notes),
        false_alarms("paragraphs and bullets", paragraphs(files)),
        false_alarms("instruction files", files),
    ]
    made_up(args.gitleaks)
    speed(list(notes.values()))
    return int(max(rates) > 1 / 200)


if __name__ == "__main__":
    sys.exit(main())
