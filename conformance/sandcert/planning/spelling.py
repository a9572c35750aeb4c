"""Answers, durations and lists as people type them."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

_ANSWERS = dict.fromkeys(("yes", "y", "true", "on", "1", "是", "はい"), True)
_ANSWERS |= dict.fromkeys(("no", "n", "false", "off", "0", "否", "いいえ"), False)
_ABSENT = ("no", "false", "none", "n/a", "tbd", "todo", "否", "无")
_UNITS = {
    unit: seconds
    for seconds, units in {
        1: "s sec secs second seconds 秒",
        60: "m min mins minute minutes 分 分钟",
        3600: "h hr hrs hour hours 小时 時間",
        86400: "d day days 天",
        604800: "w week weeks 周",
    }.items()
    for unit in units.split()
}
_AMOUNT = re.compile(r"(\d{1,9}(?:\.\d{1,9}|,\d{1,2})?) ?([^\W\d]+),? ?")
_CLOCK = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d)")
_ISO = re.compile(r"p(\d+[wd])?(?:t(.+))?")


def _plain(value: object) -> str:
    """Also turns full-width letters and digits into ordinary ones."""
    return " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())


def word(value: object) -> object:
    return re.sub("[ _]", "-", _plain(value)) if isinstance(value, str) else value


def answer(value: object) -> bool:
    if not isinstance(value, str | int) or _plain(value) not in _ANSWERS:
        raise ValueError("answer yes or no")
    return _ANSWERS[_plain(value)]


def seconds(value: object) -> float:
    """A bare number, or 1:30, could be meant in two ways."""
    text = _plain(value) if isinstance(value, str) else ""
    if clock := _CLOCK.fullmatch(text):
        text = "{}h{}m{}s".format(*clock.groups())
    elif iso := _ISO.fullmatch(text):
        text = "".join(iso.groups(""))
    parts = _AMOUNT.findall(text)
    if not parts or _AMOUNT.sub("", text) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError("give a duration with its unit, such as 90s, 45 min, 1h30m, 2 days or 1:30:00")
    return sum(float(number.replace(",", ".")) * _UNITS[unit] for number, unit in parts)


def _items(value: object) -> object:
    if isinstance(value, str):
        items = [each.strip() for each in re.split("[,，、]", value) if each.strip()]
        return [] if _plain(value) == "none" else None if _plain(value) in _ABSENT else items or None
    if value is False:
        return None
    return value


def _words(value: object) -> object:
    if isinstance(value, str) and _plain(value) in ("tbd", "todo"):  # not the same as none
        return [value]
    items = _items(value)
    return [word(each) for each in items] if isinstance(items, list) else items or ()


def _text(value: Any) -> object:
    """`lock_file: no` says that there is none."""
    if isinstance(value, str | int | float):
        return None if _plain(value) in _ABSENT else str(value)
    return value


Answer = Annotated[bool, BeforeValidator(answer)]
Duration = Annotated[float, BeforeValidator(seconds), Field(ge=0)]
Names = Annotated[tuple[str, ...] | None, BeforeValidator(_items)]
Part = Annotated[str | None, BeforeValidator(_text)]
AS_WORDS = BeforeValidator(_words)
