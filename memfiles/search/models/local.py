"""A sentence model in ONNX form, run in this process."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from memfiles.repo import files
from memfiles.search.models.embedder import ModelError, Vector, unit

# Opening an ONNX model in as little time and memory as a hook can afford.
#
# ONNX Runtime reads a one-file model whole, and for a moment holds much of it twice. Weights in a file of their own are
# mapped, so the rows of words that a prompt doesn't have are never read. A copy in that form is kept for each model.


_FILE = "model.onnx"


def session(weights: str, identity: str, *, prepare: bool) -> Any:
    """With `prepare`, the copy is made if there is none. Where it can't be, the model's own file serves."""
    version = _runtime().__version__
    folder = os.path.join(_copies(), _digest(os.path.realpath(weights)), _digest(f"{identity} {version}"))
    with contextlib.suppress(Exception):  # ONNX Runtime's errors have no common base.
        if prepare and not os.path.isdir(folder):
            _copy(weights, folder)
        return _open(os.path.join(folder, _FILE), _options())
    if prepare:
        shutil.rmtree(folder, ignore_errors=True)
    return _open(weights, _options())


def _copy(weights: str, folder: str) -> None:
    model = os.path.dirname(folder)
    shutil.rmtree(model, ignore_errors=True)
    os.makedirs(model, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=model, ignore_cleanup_errors=True) as scratch:
        made = os.path.join(scratch, "copy")
        os.mkdir(made)
        options = _options()
        # Higher levels would tie the copy to this processor.
        options.graph_optimization_level = _runtime().GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = os.path.join(made, _FILE)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "weights")
        _open(weights, options)
        os.rename(made, folder)


def _options() -> Any:
    options = _runtime().SessionOptions()
    options.log_severity_level = 4
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _open(path: str, options: Any) -> Any:
    return _runtime().InferenceSession(path, options, providers=["CPUExecutionProvider"], enable_fallback=False)


def _runtime() -> Any:
    # The official builds report to their maker unless this is set before they load.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _copies() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "memfiles", "models")


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


# Finding a model's files: in a folder, in the Hugging Face cache, or by downloading them into it.


DEFAULT = "Xenova/all-MiniLM-L6-v2"
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WEIGHTS = ("onnx/model.onnx", "model.onnx")
INSTALL = "install it with `pip install 'memfiles[semantic]'`"

_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def folder_of(model: str, root: str, *, download: bool) -> str:
    """A folder is told from a name by how it is written, so that a repo's files can't stand in for a hub's model."""
    if os.path.isabs(model) or model.startswith((".", "~")):
        folder = os.path.normpath(os.path.join(root, os.path.expanduser(model)))
        if not weights(folder):
            raise ModelError(
                f"{folder} doesn't hold {TOKENIZER} and {' or '.join(WEIGHTS)}; "
                "point memfiles.embeddings at a model that was exported to ONNX"
            )
        return folder
    name = model or DEFAULT
    if not _NAME.fullmatch(name):
        raise ModelError(f"{name!r} is no model's name; write local:OWNER/NAME, or start a folder with /, ./ or ~")
    if found := _cached(name):
        return found
    if not download:
        raise ModelError(f"the model {name} is not downloaded yet; run `memfiles search` once in a terminal")
    _download(name)
    if found := _cached(name):
        return found
    raise ModelError(f"the model {name} changed while it was being downloaded; try again")


def weights(folder: str) -> str | None:
    """The ONNX file of a folder that holds a whole model."""
    if not os.path.isfile(os.path.join(folder, TOKENIZER)):
        return None
    return next(filter(os.path.isfile, (os.path.join(folder, name) for name in WEIGHTS)), None)


def cache() -> str:
    """Where huggingface_hub keeps models. Asking it would cost more than loading the model does."""
    env = os.environ
    home = env.get("HF_HOME") or os.path.join(env.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    folder = env.get("HF_HUB_CACHE") or env.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(folder))


def _cached(name: str) -> str | None:
    """Any whole revision will do, since another program may have moved `main` on without fetching these files."""
    model = os.path.join(cache(), "models--" + name.replace("/", "--"))
    main = (files.read(os.path.join(model, "refs", "main")) or b"").decode(errors="replace").strip()
    try:
        revisions = sorted(os.listdir(os.path.join(model, "snapshots")), key=lambda found: (found != main, found))
    except OSError:
        return None
    return next(filter(weights, (os.path.join(model, "snapshots", revision) for revision in revisions)), None)


def _download(name: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        from huggingface_hub import errors, hf_hub_download
    except ImportError:
        raise ModelError(f"a local model needs the semantic extra; {INSTALL}") from None

    def fetch(file: str) -> bool:
        with contextlib.suppress(errors.EntryNotFoundError):
            return bool(hf_hub_download(name, file, cache_dir=cache()))
        return False

    try:
        hf_hub_download(name, TOKENIZER, cache_dir=cache())
        fetch(POOLING)
        # The weights come last, so a model that has them is whole.
        for file in WEIGHTS:
            fetch(f"{file}_data")
            if fetch(file):
                return
    except Exception as error:  # The hub's client has no one family of errors.
        raise ModelError(
            f"cannot download {name} ({type(error).__name__}); check its name and the network, "
            "or set memfiles.embeddings to local:FOLDER"
        ) from None
    raise ModelError(f"cannot download {WEIGHTS[0]} of {name}; check the network, and that the model has an ONNX form")


# What BERT and its relatives have positions for.
_MOST_TOKENS = 512


class Local:
    served = False
    on_this_machine = True

    def __init__(self, folder: str, *, prepare: bool) -> None:
        self._folder = folder
        self._prepare = prepare
        paths = [weights(folder) or folder, os.path.join(folder, TOKENIZER), os.path.join(folder, POOLING)]
        stamps = [(os.path.getsize(path), os.path.getmtime(path)) for path in paths if os.path.exists(path)]
        self.identity = f"local {os.path.realpath(paths[0])} {stamps}"

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        try:
            model = _load(self._folder, self.identity, self._prepare)
            # On a CPU, padding a batch costs more time than batching saves, and far more memory.
            return [model.embed(text) for text in texts]
        except ImportError as error:
            raise ModelError(f"a local model needs the semantic extra ({error}); {INSTALL}") from None
        except Exception as error:  # Neither library has a family of errors.
            raise ModelError(
                f"cannot run the model in {self._folder} ({' '.join(str(error).split())[:200]}); "
                "fetch it again, or choose a sentence model that was exported to ONNX"
            ) from None


class _Model:
    def __init__(self, folder: str, identity: str, prepare: bool) -> None:
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(os.path.join(folder, TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = session(weights(folder) or folder, identity, prepare=prepare)
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        outputs = [given.name for given in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = json.loads(files.read(os.path.join(folder, POOLING)) or "{}")

    def embed(self, text: str) -> Vector:
        import numpy

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        known = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
            "position_ids": numpy.arange(ids.size, dtype=numpy.int64)[None],
        }
        states = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        return unit((states if states.ndim == 1 else self._pool(states)).tolist())

    def _pool(self, states: Any) -> Any:
        if self._pooling.get("pooling_mode_cls_token") or self._pooling.get("pooling_mode") == "cls":
            return states[0]
        return states.mean(axis=0)


@lru_cache(maxsize=1)
def _load(folder: str, identity: str, prepare: bool) -> _Model:
    """A process that searches many times loads the model once, and again if its files change."""
    return _Model(folder, identity, prepare)
