"""Snowball's stemmers, on words whose accents have been folded away.

Folding comes first so that a word is found however it is accented. Several stemmers know
some endings only with their accents, so those endings get them back for the stemmer alone.
"""

from __future__ import annotations

from bm25store.analysis.characters import fold
from bm25store.errors import SettingsError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Stem = Callable[[bytes], bytes]

_ACCENTED_ENDINGS = {
    "french": "ée ées ité ités ière ières èrent âmes îmes",
    "hungarian": "ból ből ról ről tól től nál nél ért ként höz",
    "italian": "ità erà erò irà irò",
    "portuguese": "ção ções ável ível ência ências ância arão erão irão ávamos íamos",
    "romanian": "ție ții ția ției țiilor ități ităților ează ește",
    "spanish": "ía ías ían íamos ió ará arán arás aré erá erán erás eré irá irán irás iré ábamos",
    "turkish": "ları ların larını larının larında larından larına ası nın",
}


def stemmer(language: str) -> Stem:
    """It serves one thread at a time."""
    if language == "none":
        return bytes
    import Stemmer

    if language not in Stemmer.algorithms():
        names = ", ".join(Stemmer.algorithms())
        raise SettingsError(f"there is no stemmer for {language!r}; choose none, or one of {names}")
    stem: Stem = Stemmer.Stemmer(language, 0).stemWord
    if language not in _ACCENTED_ENDINGS:
        return stem
    longest_first = sorted(_ACCENTED_ENDINGS[language].split(), key=len, reverse=True)
    accented = {_folded(ending): ending.encode() for ending in longest_first}
    endings = tuple(accented)

    def stem_with_accents(form: bytes) -> bytes:
        if not form.endswith(endings):
            return stem(form)
        ending = next(filter(form.endswith, endings))
        term = stem(form.removesuffix(ending) + accented[ending])
        return term if term.isascii() else _folded(term.decode())

    return stem_with_accents


def stemmer_version() -> str:
    """PyStemmer's own word for it, since the package's metadata is slow to read."""
    import Stemmer

    reported: str = Stemmer.version()
    return "3.0.0" if reported == "2.0.1" else reported  # 3.0.0 still gives that number


def _folded(text: str) -> bytes:
    return "".join(plain for character in text for _, plain in fold(character)).encode()
