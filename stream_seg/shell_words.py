"""Words of a command line, as PowerShell and Command Prompt take and leave them."""

import os
import re
from glob import glob


def powershell_word(word: str) -> str:
    if re.fullmatch(r"[\w:./\\=+-]+", word):
        return word
    word = re.sub(r"\\$", r"\\.", word)  # a backslash would swallow the closing quote
    if not re.search('[$`"\u201c-\u201e]', word):
        return f'"{word}"'
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"


def is_unclosed_folder(word: str) -> bool:
    """A name such as `12" mixes` is none."""
    folder, quote, rest = word.partition('"')
    return bool(quote) and (not rest.strip() or rest.startswith(" -") or os.path.isdir(folder))  # noqa: PTH112


def expanded(word: str) -> list[str]:
    """Not click's way, which would take "Set [1].mp3" for "Set 1.mp3", and drop a sign from "Bada$$.mp3"."""
    if re.match(r"~($|[\\/])", word):
        word = os.path.expanduser(word)  # noqa: PTH111
    is_pattern = re.search(r"[*?]", word) and not re.match(r"\w\w+:", word)
    return (sorted(glob(word.replace("[", "[[]"), recursive=True)) if is_pattern else []) or [word]  # noqa: PTH207
