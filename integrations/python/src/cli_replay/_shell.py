"""Finds the programs that a line of shell code plainly starts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

SHELLS = {"sh", "bash", "dash", "ksh", "zsh"}

# A program may follow each of these.
PREFIXES = {"!", "{", "if", "then", "elif", "else", "while", "until", "do"}
PREFIXES |= {"command", "env", "exec", "nohup", "time"}

TOKEN = re.compile(
    r"""
    (?P<comment> \#[^\n]* )
    | (?P<document> <<.* )
    | (?P<redirection> \d*[<>]+[&|]? \s* [^\s;&|()<>]* )
    | (?P<separator> [;&|(\n] )
    | (?P<word> (?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | [^\s;&|()<>'"\\] )+ )
    """,
    re.VERBOSE | re.DOTALL,
)


def code_among(words: Sequence[str]) -> str:
    """The code of a call such as `bash -ec CODE`, or else nothing."""
    if words and os.path.basename(words[0]) in SHELLS:
        for index in range(1, len(words) - 1):
            if re.fullmatch(r"-[a-z]*c[a-z]*", words[index]):
                return words[index + 1]
    return ""


def programs_in(code: str) -> Iterator[str]:
    """Nothing is expanded, and what follows the start of a here-document is not read."""
    is_program = True
    for token in TOKEN.finditer(code):
        word = token["word"]
        if token["separator"]:
            is_program = True
        elif word and is_program and not _is_prefix(word):
            is_program = False
            yield re.sub(r"""\\(.)|['"]""", r"\1", word)


def _is_prefix(word: str) -> bool:
    return word in PREFIXES or re.match(r"\w+=", word) is not None
