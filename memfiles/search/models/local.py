"""A sentence model in ONNX form, run in this process: finding or downloading its files, opening it, and running it."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from memfiles.notes.prose import one_line
from memfiles.repo import files, state
from memfiles.repo.checksums import sha256
from memfiles.search.models import ModelError, Vector, unit

DEFAULT = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_COPY_FILE = "model.onnx"
_INSTALL = "install it with `pip install 'memfiles[semantic]'`"
_HUB_NAME = r"\w[\w.-]*(/\w[\w.-]*)?"
# What BERT and its relatives have positions for.
_MOST_TOKENS = 512


class LocalEmbedder:
    """The model in a folder. It is loaded when it is first asked, and `prepare` allows a slow first load."""

    served = False
    on_this_machine = True

    def __init__(self, folder: str, *, prepare: bool) -> None:
        self._folder = folder
        self._prepare = prepare
        weights = _weights_file(folder) or folder
        stamps = []
        for path in (weights, os.path.join(folder, _TOKENIZER), os.path.join(folder, _POOLING)):
            if os.path.exists(path):
                stamps.append((os.path.getsize(path), os.path.getmtime(path)))
        self.identity = f"local {os.path.realpath(weights)} {stamps}"

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        try:
            model = _load(self._folder, self.identity, self._prepare)
            # On a CPU, padding a batch costs more time than batching saves, and far more memory.
            return [model.embed(text) for text in texts]
        except ImportError as error:
            raise ModelError(f"a local model needs the semantic extra ({error}); {_INSTALL}") from None
        except Exception as error:  # Neither library has a family of errors.
            raise ModelError(
                f"cannot run the model in {self._folder} ({one_line(str(error))[:200]}); "
                "fetch it again, or choose a sentence model that was exported to ONNX"
            ) from None


def folder_of(model: str, root: str, *, download: bool) -> str:
    """Return the folder of a model, which is given as a folder or by its name on the Hugging Face hub.

    A folder is told from a name by how it is written, so that a repo's files can't stand in for a hub's model.
    """
    if os.path.isabs(model) or model.startswith((".", "~")):
        folder = os.path.normpath(os.path.join(root, os.path.expanduser(model)))
        if not _weights_file(folder):
            raise ModelError(
                f"{folder} doesn't hold {_TOKENIZER} and {' or '.join(_WEIGHTS)}; "
                "point memfiles.embeddings at a model that was exported to ONNX"
            )
        return folder
    name = model or DEFAULT
    if not re.fullmatch(_HUB_NAME, name):
        raise ModelError(f"{name!r} is no model's name; write local:OWNER/NAME, or start a folder with /, ./ or ~")
    cached = _cached(name)
    if cached:
        return cached
    if not download:
        raise ModelError(f"the model {name} is not downloaded yet; run `memfiles search` once in a terminal")
    _download(name)
    downloaded = _cached(name)
    if not downloaded:
        raise ModelError(f"the model {name} changed while it was being downloaded; try again")
    return downloaded


def hub_cache() -> str:
    """Return where huggingface_hub keeps models. Asking it would cost more than loading the model does."""
    env = os.environ
    user_cache = env.get("XDG_CACHE_HOME") or "~/.cache"
    home = env.get("HF_HOME") or os.path.join(user_cache, "huggingface")
    folder = env.get("HF_HUB_CACHE") or env.get("HUGGINGFACE_HUB_CACHE") or os.path.join(home, "hub")
    return os.path.expandvars(os.path.expanduser(folder))


def _weights_file(folder: str) -> str | None:
    """Return the ONNX file of a folder, or None unless it holds a whole model."""
    if not os.path.isfile(os.path.join(folder, _TOKENIZER)):
        return None
    for name in _WEIGHTS:
        path = os.path.join(folder, name)
        if os.path.isfile(path):
            return path
    return None


def _cached(name: str) -> str | None:
    """Return the folder of a downloaded model, or None.

    Any whole revision will do, since another program may have moved `main` on without fetching these files.
    """
    model = os.path.join(hub_cache(), "models--" + name.replace("/", "--"))
    ref = files.read(os.path.join(model, "refs", "main")) or b""
    main = ref.decode(errors="replace").strip()
    snapshots = os.path.join(model, "snapshots")
    try:
        revisions = os.listdir(snapshots)
    except OSError:
        return None
    for revision in sorted(revisions, key=lambda revision: (revision != main, revision)):
        folder = os.path.join(snapshots, revision)
        if _weights_file(folder):
            return folder
    return None


def _download(name: str) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    try:
        from huggingface_hub import errors, hf_hub_download  # It is optional, and slow to load.
    except ImportError:
        raise ModelError(f"a local model needs the semantic extra; {_INSTALL}") from None

    def fetch(file: str) -> bool:
        with contextlib.suppress(errors.EntryNotFoundError):
            return bool(hf_hub_download(name, file, cache_dir=hub_cache()))
        return False

    try:
        hf_hub_download(name, _TOKENIZER, cache_dir=hub_cache())
        fetch(_POOLING)
        # The weights come last, so a model that has them is whole.
        for file in _WEIGHTS:
            fetch(f"{file}_data")
            if fetch(file):
                return
    except Exception as error:  # The hub's client has no one family of errors.
        raise ModelError(
            f"cannot download {name} ({type(error).__name__}); check its name and the network, "
            "or set memfiles.embeddings to local:FOLDER"
        ) from None
    raise ModelError(f"cannot download {_WEIGHTS[0]} of {name}; check the network, and that the model has an ONNX form")


class _Model:
    def __init__(self, folder: str, identity: str, prepare: bool) -> None:
        from tokenizers import Tokenizer, Truncation  # It is optional, and slow to load.

        tokenizer = Tokenizer.from_file(os.path.join(folder, _TOKENIZER))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = _session(_weights_file(folder) or folder, identity, prepare=prepare)
        self._inputs = [wanted.name for wanted in self._session.get_inputs()]
        outputs = [given.name for given in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = json.loads(files.read(os.path.join(folder, _POOLING)) or "{}")

    def embed(self, text: str) -> Vector:
        import numpy  # It is optional, and slow to load.

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        known = {
            "input_ids": ids,
            "attention_mask": numpy.ones_like(ids),
            "token_type_ids": numpy.zeros_like(ids),
            "position_ids": numpy.arange(ids.size, dtype=numpy.int64)[None],
        }
        inputs = {name: known[name] for name in self._inputs}
        [batch] = self._session.run([self._output], inputs)
        return unit(self._pool(batch[0]).tolist())

    def _pool(self, states: Any) -> Any:
        """Return one vector for a text, from a model that gives that or one for each token."""
        if states.ndim == 1:
            return states
        if self._pooling.get("pooling_mode_cls_token") or self._pooling.get("pooling_mode") == "cls":
            return states[0]
        return states.mean(axis=0)


@lru_cache(maxsize=1)
def _load(folder: str, identity: str, prepare: bool) -> _Model:
    """Return the model. A process that searches many times loads it once, and again if its files change."""
    return _Model(folder, identity, prepare)


def _session(weights: str, identity: str, *, prepare: bool) -> Any:
    """Open a model in as little time and memory as a hook can afford.

    ONNX Runtime reads a one-file model whole, and for a moment holds much of it twice. Weights in a file of their own
    are mapped, so the rows of words that a prompt doesn't have are never read. A copy in that form is kept for each
    model, and with `prepare` it is made if there is none. Where it can't be, the model's own file serves.
    """
    model = os.path.join(state.models_dir(), _digest(os.path.realpath(weights)))
    folder = os.path.join(model, _digest(f"{identity} {_runtime().__version__}"))
    with contextlib.suppress(Exception):  # ONNX Runtime's errors have no common base.
        if prepare and not os.path.isdir(folder):
            _copy(weights, folder)
        return _open(os.path.join(folder, _COPY_FILE), _options())
    if prepare:
        shutil.rmtree(folder, ignore_errors=True)
    return _open(weights, _options())


def _copy(weights: str, folder: str) -> None:
    """Save a model with its weights in a file of their own, in place of any earlier copy."""
    model = os.path.dirname(folder)
    shutil.rmtree(model, ignore_errors=True)
    os.makedirs(model, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=model, ignore_cleanup_errors=True) as scratch:
        made = os.path.join(scratch, "copy")
        os.mkdir(made)
        options = _options()
        # Higher levels would tie the copy to this processor.
        options.graph_optimization_level = _runtime().GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = os.path.join(made, _COPY_FILE)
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
    import onnxruntime  # It is optional, and slow to load.

    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _digest(text: str) -> str:
    return sha256(text)[:16]
