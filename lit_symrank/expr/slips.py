"""Names in typed text that are likely a product with its `*` left out, and would be read as one new symbol.

Tables to train on are not checked: programs print them, and their symbols may have any name.
"""

import re
from collections.abc import Container

from lit_symrank.errors import ExpressionError
from lit_symrank.expr.names import lacks_brackets

_NAME = re.compile(r"(?<![^\W\d])(?<!%)(?:[^\W\d]|%)[\w%]*+(?!\s*[(\[])")
_WITH_X = re.compile(r"([a-z]|pi)(x)|(x)([a-hj-z])")
_WITH_A_FUNCTION = re.compile(r"[a-z]?(?P<after_a_letter>[a-z]+)x|(?P<before_a_number>[a-z]+)\d+[a-z]?")
_OF_OTHER_SYSTEMS = {"%e": "E", "%i": "I", "%pi": "pi"}


def check_names(text: str, declared: Container[str]) -> None:
    """
    >>> check_names("xe^x", ())
    Traceback (most recent call last):
    lit_symrank.errors.ExpressionError: xe is ambiguous: write x*e for a product, or x_e for one symbol
    """
    for name in dict.fromkeys(_NAME.findall(text.replace("√", " sqrt"))):
        if name not in declared and (cause := _cause(name)):
            raise ExpressionError(cause)


def _cause(name: str) -> str | None:
    if name == "dx":
        return "leave out dx, and write 1/f for dx/f"
    if found := _WITH_X.fullmatch(name):
        first, second = filter(None, found.groups())
        return f"{name} is ambiguous: write {first}*{second} for a product, or {first}_{second} for one symbol"
    if (found := _WITH_A_FUNCTION.fullmatch(name)) and any(map(lacks_brackets, filter(None, found.groups()))):
        return f"{name} needs brackets round the function's argument, as in x*sin(2*x)"
    if name in _OF_OTHER_SYSTEMS:
        return f"write {_OF_OTHER_SYSTEMS[name]} for {name}"
    return f"{name} holds a %; for a remainder write Mod(a, b)" if name.find("%") > 0 else None
