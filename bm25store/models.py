"""An embedder and a reranker on sentence-transformers. Each loads its model at its first call."""

import functools
import math
import os
import threading
from collections.abc import Sequence
from typing import Any, Final

from bm25store.errors import MissingExtraError, SettingsError
from bm25store.extras import needs_extra

# Both are multilingual, trained for retrieval, Apache-licensed and small enough for a CPU.
DEFAULT_EMBEDDER: Final = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_RERANKER: Final = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

# Some models accept 32,768 tokens, at a cost that grows with the square of the length.
MAX_TOKENS: Final = 1024

# Tells a model's recorded name from that of a user's own function.
_RECORDED: Final = "sentence-transformers:"

# A tokenizer serves one thread at a time, and torch spreads each call over the cores by itself.
_in_use: Final = threading.Lock()


class Embedder:
    """For `open(embed=...)`: turns texts into unit vectors. `name` is a hub name or a folder."""

    def __init__(self, name: str | os.PathLike[str] = DEFAULT_EMBEDDER) -> None:
        self.model = _locate(os.fspath(name).removeprefix(_RECORDED))
        self.name = _RECORDED + self.model

    @classmethod
    def recorded(cls, name: str | None) -> "Embedder | None":
        """The embedder that a store recorded as `name`, or None if it was some other function."""
        return cls(name) if name and name.startswith(_RECORDED) else None

    def __call__(self, texts: Sequence[str]) -> Any:
        """Embed documents: a float32 array with a row for each."""
        return self._encode("encode_document", texts)

    def queries(self, texts: Sequence[str]) -> Any:
        """Embed queries, with the model's query prompt if it has one."""
        return self._encode("encode_query", texts)

    def _encode(self, method: str, texts: Sequence[str]) -> Any:
        with _in_use:
            encode = getattr(_load("SentenceTransformer", self.model), method)
            return encode(
                [_encodable(text) for text in texts],
                normalize_embeddings=True,
                show_progress_bar=False,
            )

    def __repr__(self) -> str:
        return f"Embedder({self.model!r})"


class Reranker:
    """For `search(rerank=...)`: a cross-encoder. `name` is a hub name or a folder."""

    def __init__(self, name: str | os.PathLike[str] = DEFAULT_RERANKER) -> None:
        self.model = _locate(os.fspath(name))

    def __call__(self, query: str, texts: Sequence[str]) -> list[float]:
        """Score each text as an answer to `query`; higher is better."""
        pairs = [(_encodable(query), _encodable(text)) for text in texts]
        with _in_use:
            scores = _load("CrossEncoder", self.model).predict(pairs, show_progress_bar=False)
        return [float(score) for score in scores]

    def __repr__(self) -> str:
        return f"Reranker({self.model!r})"


def _locate(name: str) -> str:
    """A folder's path is made absolute, so that it means the same from any working directory."""
    if not name:
        raise SettingsError("a model's name cannot be empty; give its name on the hub or a folder")
    return os.path.abspath(name) if os.path.isdir(name) else name


def _encodable(text: str) -> str:
    """A store keeps lone surrogates, but tokenizers refuse them."""
    return text.encode(errors="replace").decode()


# Held here, not by the callables, so that they pickle as a name and a worker loads a model once.
@functools.lru_cache(maxsize=4)
def _load(kind: str, model: str) -> Any:
    try:
        with needs_extra("models"):
            import sentence_transformers
            from transformers.utils.logging import set_tqdm_hook
    except MissingExtraError:
        raise
    except Exception as error:  # too old a release, or a torch that was built for other libraries
        raise MissingExtraError(
            f"the packages for models are installed but do not load ({error!r}); "
            'mend them with: pip install --upgrade "bm25store[models]"'
        ) from error

    # Silences the bar for reading weights. Downloads keep theirs.
    former_hook = set_tqdm_hook(lambda bar, args, more: bar(*args, **more | {"disable": True}))
    try:
        loaded = getattr(sentence_transformers, kind)(
            model,
            trust_remote_code=False,
            model_kwargs={"dtype": "float32"},  # most CPUs only emulate half precision
        )
    except Exception as error:  # the hub, torch and each file format have their own classes
        reason = str(error).partition("\n")[0]
        raise SettingsError(
            f"cannot load the model {model!r}; give the hub name or the folder of a "
            f"sentence-transformers model that needs no code of its own ({reason})"
        ) from error
    finally:
        set_tqdm_hook(former_hook)
    if MAX_TOKENS < (loaded.max_seq_length or 0) < math.inf:  # static embeddings have no limit
        loaded.max_seq_length = MAX_TOKENS
    return loaded
