"""The order in which a clinician would list a category's levels. The first is the reference."""

import re
from collections.abc import Sequence

from nomokit.tables.spelling import UNKNOWN, plain

_STEPS = (
    "no|n|false|否|无|none|never|negative|neg|-|阴性|absent|normal|benign|favourable|favorable",
    "very low|minimal|trace|underweight",
    "low|mild|small|light|well|early|young|former|ex|past|previous|pre|premenopausal|低",
    "medium|moderate|moderately|intermediate|middle|mid|borderline|equivocal|overweight|peri"
    "|perimenopausal|中",
    "high|severe|large|heavy|poor|poorly|late|old|current|obese|post|postmenopausal|高",
    "very high|very severe|critical|undifferentiated",
)
_STEP_OF = {word: step for step, words in enumerate(_STEPS) for word in words.split("|")}
_LAST = UNKNOWN | {"other", "others"}

_BELOW = {"<": -2, "under": -2, "below": -2, "less than": -2, "<=": -1, "up to": -1}
_ABOVE = {">=": 1, "at least": 1, ">": 2, "over": 2, "above": 2, "more than": 2}
_SIDE_OF = _BELOW | _ABOVE
_TOKEN = re.compile(
    rf"(?P<side>{'|'.join(sorted(_SIDE_OF, key=len, reverse=True))})? ?"
    r"(?P<number>(?:(?<![\w.%] )(?<![\w.%])-)?(?:[0-9]+(?:\.[0-9]+)?|inf\b))"
    r"|(?P<word>[^\W\d_]+|\+)"
)
_ROMAN = re.compile(r"(?=[ivx])(x{0,3})(ix|iv|v?i{0,3})([a-es]?)")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")

_Token = tuple[int, float, int, str]


def natural_order(levels: Sequence[str]) -> list[str]:
    """Graded words by grade, numbers and Roman numerals by value, and 'other' last."""
    texts = {level: plain(level).casefold() for level in levels}
    numerals = sum(
        any(_ROMAN.fullmatch(word) for word in re.findall(r"[^\W\d_]+", text))
        for text in texts.values()
    )
    roman = 2 * numerals >= len(levels)  # Not so among the letters A to Z.
    return sorted(levels, key=lambda x: (_step(texts[x]), _tokens(texts[x], roman), x))


def _step(text: str) -> int:
    if text in _LAST:
        return len(_STEPS) + 1
    if text in _STEP_OF:
        return _STEP_OF[text]
    words = re.split(r"[ _-]", text)
    if words[0] in ("not", "non", "without"):
        return 0
    return _STEP_OF.get(" ".join(words[:2]), _STEP_OF.get(words[0], len(_STEPS)))


def _tokens(text: str, roman: bool) -> list[_Token]:
    tokens: list[_Token] = []
    for match in _TOKEN.finditer(text):
        word = match["word"]
        if word is None:
            tokens.append((0, float(match["number"]), _SIDE_OF.get(match["side"], 0), ""))
        elif roman and (numeral := _ROMAN.fullmatch(word)):
            tens, units, suffix = numeral.groups()
            tokens.append((0, 10 * len(tens) + _UNITS.index(units), 0, suffix))
        else:
            tokens.append((1, 0, 0, word))
    return tokens
