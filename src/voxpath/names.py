"""Comparing names as people type them."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(2**16)
def canonical(text: str) -> str:
    """The form in which names are compared: without case or stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def skeleton(code: str) -> str:
    """What the spellings `P-01`, `p 1` and `P1.0` of one code have in common."""
    letters = unicodedata.normalize("NFKD", canonical(code).removesuffix(".0"))
    plain = re.sub(r"[\u0300-\u036f]", "", letters)  # accents
    joined = re.sub(r"(?<=\D)[\s_.,:/#'\-\u2010-\u2015]+(?=\D)", "", plain)
    parts = re.findall(r"\d+|[^\d\s_.,:/#'\-\u2010-\u2015]+", joined)
    return " ".join(part.lstrip("0") or "0" for part in parts)
