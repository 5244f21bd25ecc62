"""`python -m fuzz TARGET [libFuzzer options]`"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["memfiles"]):
    from fuzz.seeds import SEEDS
    from fuzz.targets import TARGETS

if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
    sys.exit(f"name a target: {', '.join(TARGETS)}")
name, *options = sys.argv[1:]
with tempfile.TemporaryDirectory() as corpus:
    for number, seed in enumerate(SEEDS[name]):
        Path(corpus, str(number)).write_bytes(seed)
    atheris.Setup([name, "-max_total_time=90", "-timeout=5", "-print_final_stats=1", *options, corpus], TARGETS[name])
    atheris.Fuzz()
