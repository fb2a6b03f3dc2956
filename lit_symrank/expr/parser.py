"""One grammar for SymPy and Maple syntax. It evaluates no Python: it only calls the methods of a `Builder`."""

import re
import unicodedata
from collections.abc import Container, Sequence
from typing import Generic, Literal, NoReturn, Protocol, TypeVar

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import limits
from lit_symrank.expr.names import CONSTANTS, lacks_brackets, resolve_function

T = TypeVar("T")
Dialect = Literal["sympy", "maple"]


class Builder(Protocol[T]):
    """What the parser makes of each construct."""

    def integer(self, value: int) -> T: ...
    def decimal(self, text: str) -> T: ...
    def constant(self, name: str) -> T: ...
    def symbol(self, name: str) -> T: ...
    def add(self, terms: Sequence[T]) -> T: ...
    def multiply(self, factors: Sequence[T]) -> T: ...
    def power(self, base: T, exponent: T) -> T: ...
    def call(self, name: str, arguments: Sequence[T]) -> T: ...


_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?:[^\W\d]|%)[\w%]*|\*\*|[<>=!]=|<>|\S")
_SUPERSCRIPTS = re.compile("[¹²³ªº\u2070-\u207f\u02b0-\u02b8\u02e0-\u02e4\u1d2c-\u1d61\u1d9b-\u1dbf]+")
_VULGAR_FRACTIONS = re.compile("(?<![0-9])[¼-¾⅐-⅞]")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}", "-")
    | dict.fromkeys("\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}\N{DOT OPERATOR}\N{ASTERISK OPERATOR}", "*")
    | dict.fromkeys("\N{DIVISION SIGN}\N{FRACTION SLASH}\N{DIVISION SLASH}", "/")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}", "")
    | {"π": " pi ", "√": " sqrt", "∞": " oo ", "≤": "<=", "≥": ">=", "≠": "!="}
)
_DIFFERENTIAL = re.compile(r"[\s)\]\d](d(?:[a-z]|theta|phi))\s*$")
_RELATIONS = {"<": "Lt", "<=": "Le", ">": "Gt", ">=": "Ge", "=": "Eq", "==": "Eq", "!=": "Ne", "<>": "Ne"}
_CONNECTIVES = {"|": "Or", "&": "And"}
_CLOSING = {"(": ")", "[": "]"}
_END = " "  # no token holds a space


def parse(
    text: str,
    builder: Builder[T],
    *,
    dialect: Dialect = "sympy",
    symbols: Container[str] = (),
    functions: Container[str] = (),
) -> T:
    """Read `text`. Names in `symbols` and `functions` reach the builder as written, whatever they usually mean.

    Both dialects accept both systems' spellings. They differ where one spelling has two meanings: the order of
    `LambertW`'s arguments, the name `gamma`, and `e^x`, which in Maple is a power of a parameter.
    """
    if len(text) > limits.MAX_CHARACTERS:
        raise ExpressionError(f"the expression is longer than {limits.MAX_CHARACTERS:,} characters")
    return _Parser(_plain(text), builder, dialect, symbols, functions).whole()


def _plain(text: str) -> str:
    if text.isascii():
        return text
    if re.search("[0-9][¼-¾⅐-⅞]|[A-Za-z]{3}⁻¹", text):
        raise ExpressionError(f"{text!r} is ambiguous: write mixed numbers as sums, and inverse functions as asin(x)")
    for run in _SUPERSCRIPTS.findall(text):
        if re.search(r"[^\W\d]\w", unicodedata.normalize("NFKC", run)):
            raise ExpressionError(f"the exponent {run} is ambiguous: write it with ^ and *, as in e^(-a*x^2)")
    text = _VULGAR_FRACTIONS.sub(r"(\g<0>)", _SUPERSCRIPTS.sub(r"^(\g<0>)", text))
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def _is_name(token: str) -> bool:
    return token[0].isalpha() or token[0] in "_%"


def _is_number(token: str) -> bool:
    return token[0] in "0123456789." and token != "."


class _Parser(Generic[T]):
    def __init__(
        self, text: str, builder: Builder[T], dialect: Dialect, symbols: Container[str], functions: Container[str]
    ) -> None:
        self.text, self.build, self.dialect, self.symbols, self.functions = text, builder, dialect, symbols, functions
        self.tokens: list[str] = [*_TOKEN.findall(text), _END, _END]
        self.at = 0
        self.depth = 0
        self.was_power = False
        self.used_as_symbols: set[str] = set()
        self.unknown_functions: dict[str, int] = {}
        self.e_is_euler = dialect == "sympy" and "e" in self.tokens and self._e_is_only_an_exponential()

    def whole(self) -> T:
        if self.tokens[0] == _END:
            raise ExpressionError("the expression is empty")
        result = self._logic()
        if self.tokens[self.at] != _END:
            self._unexpected()
        for name in self.used_as_symbols & self.unknown_functions.keys():
            self._fail(
                f"{name} is both a symbol and a function; for a product write {name}*(...)",
                self.unknown_functions[name],
            )
        return result

    def _e_is_only_an_exponential(self) -> bool:
        """`e^x` means exp(x), but not beside a plain `e`, as in `(d + e*x)^2`."""
        following = [self.tokens[i + 1 : i + 3] for i, token in enumerate(self.tokens) if token == "e"]
        return all(operator in ("^", "**") for operator, _ in following) and not all(
            _is_number(exponent) for _, exponent in following
        )

    def _logic(self) -> T:
        """Relations joined by `&` and `|`, as in a Piecewise's conditions."""
        first = self._relation()
        operator = self.tokens[self.at]
        if operator not in _CONNECTIVES:
            return first
        operands = [first]
        while self._accept(operator):
            operands.append(self._relation())
        if self.tokens[self.at] in _CONNECTIVES:
            self._fail("put brackets round a mixture of & and |")
        return self.build.call(_CONNECTIVES[operator], operands)

    def _relation(self) -> T:
        left = self._sum()
        relation = _RELATIONS.get(self.tokens[self.at])
        if relation is None:
            return left
        self.at += 1
        return self.build.call(relation, [left, self._sum()])

    def _sum(self) -> T:
        terms = [self._product()]
        while self.tokens[self.at] in ("+", "-"):
            terms.append(self._product())
        return terms[0] if len(terms) == 1 else self.build.add(terms)

    def _product(self) -> T:
        factors: list[T] = []
        dividing = False
        while True:
            if self._signs_are_negative():
                factors.append(self.build.integer(-1))
            start = self.at
            factor = self._power()
            factors.append(self.build.power(factor, self.build.integer(-1)) if dividing else factor)
            token = self.tokens[self.at]
            if token in ("*", "/"):
                dividing = token == "/"
                self.at += 1
            elif dividing or not self._implies_product(start):
                return factors[0] if len(factors) == 1 else self.build.multiply(factors)

    def _implies_product(self, start: int) -> bool:
        """`2x` and `(x+1)(x+2)` can mean only one thing, unlike `1/2x`, `e^2x` and `x y`."""
        token = self.tokens[self.at]
        if not (token == "(" or _is_name(token)) or _DIFFERENTIAL.search(self.text[-12:]):
            return False
        if self.at == start + 1:
            return _is_number(self.tokens[start]) and token[0] not in "_jJ"
        return self.tokens[start] == token == "(" and self.tokens[self.at - 1] == ")" and not self.was_power

    def _signs_are_negative(self) -> bool:
        negative = False
        while (token := self.tokens[self.at]) in ("+", "-"):
            negative ^= token == "-"
            self.at += 1
        return negative

    def _power(self) -> T:
        self.depth += 1
        limits.check_nesting(self.depth)
        result = self._atom()
        if self._accept("!"):
            result = self.build.call("factorial", [result])
        is_power = self.tokens[self.at] in ("^", "**")
        if is_power:
            self.at += 1
            negative = self._signs_are_negative()
            exponent = self._power()
            if negative:
                exponent = self.build.multiply([self.build.integer(-1), exponent])
            result = self.build.power(result, exponent)
        self.was_power = is_power
        self.depth -= 1
        return result

    def _atom(self) -> T:
        token = self.tokens[self.at]
        self.at += 1
        if _is_number(token):
            return self._number(token)
        if _is_name(token):
            return self._call(token) if self.tokens[self.at] in _CLOSING else self._name(token)
        if token not in _CLOSING:
            self.at -= 1
            self._unexpected()
        items = self._items(token)
        is_group = token == "(" and len(items) == 1 and self.tokens[self.at - 2] != ","
        return items[0] if is_group else self.build.call("Tuple", items)

    def _number(self, token: str) -> T:
        exponent = token.lower().partition("e")[2]
        if len(token) > limits.MAX_DIGITS or (exponent and abs(int(exponent)) > limits.MAX_DIGITS):
            raise ExpressionError(f"a number has more than {limits.MAX_DIGITS:,} digits")
        return self.build.integer(int(token)) if token.isdigit() else self.build.decimal(token)

    def _name(self, name: str) -> T:
        if name not in self.symbols:
            if name in CONSTANTS:
                return self.build.constant(CONSTANTS[name])
            if name == "e" and self.e_is_euler:
                return self.build.constant("E")
            if name == "gamma" and self.dialect == "maple":
                return self.build.constant("EulerGamma")
            if len(name) > 1 and lacks_brackets(name):
                self._fail(f"{name} needs brackets round its argument, as in sin(x) or sin(x)^2", self.at - 1)
            if name in ("dx", "xdx") and self.tokens[self.at] == _END:
                self._fail("leave out the final dx", self.at - 1)
        self.used_as_symbols.add(name)
        return self.build.symbol(name)

    def _call(self, written: str) -> T:
        start, bracket = self.at - 1, self.tokens[self.at]
        self.at += 1
        arguments = self._items(bracket)
        if written in self.functions:
            return self.build.call(written, arguments)
        name, arities = resolve_function(written, len(arguments))
        if bracket == "[" and not (arities and len(arguments) == 1):
            # Mathematica's Log[b, x] and ArcTan[x, y] take their arguments the other way round.
            self._fail("square brackets are read only round one argument of a known function", start)
        if arities and len(arguments) not in arities:
            self._fail(f"{written} takes {' or '.join(map(str, arities))} argument(s), not {len(arguments)}", start)
        if not arities:
            if written in CONSTANTS:
                self._fail(f"for a product write {written}*(...)", start)
            if len(written) > 2 and written[0] in "xtyzuabckn" and lacks_brackets(written[1:]):
                self._fail(f"for a product write {written[0]}*{written[1:]}(...)", start)
            self.unknown_functions[name] = start
        return self._apply(name, written, arguments)

    def _apply(self, name: str, written: str, arguments: list[T]) -> T:
        build = self.build
        if name in ("sqrt", "cbrt", "root"):
            degree = arguments[1] if name == "root" else build.integer(2 if name == "sqrt" else 3)
            return build.power(arguments[0], build.power(degree, build.integer(-1)))
        if name in ("log2", "log10") or (name == "log" and len(arguments) == 2):
            base = arguments[1] if name == "log" else build.integer(int(name[3:]))
            divisor = build.power(build.call("log", [base]), build.integer(-1))
            return build.multiply([build.call("log", arguments[:1]), divisor])
        if name == "digamma":
            return build.call("polygamma", [build.integer(0), *arguments])
        if len(arguments) == 2 and written == "Zeta":  # Maple's is a derivative, SymPy's is Hurwitz's
            return build.call("Zeta_2", arguments)
        if written == "Dirac" or (name == "LambertW" and self.dialect == "maple"):
            arguments.reverse()
        return build.call(name, arguments)

    def _items(self, opening: str) -> list[T]:
        closing, start = _CLOSING[opening], self.at - 1
        items: list[T] = []
        while not self._accept(closing):
            items.append(self._logic())
            if self.tokens[self.at] == _END:
                self._fail(f"this {opening} is never closed", start)
            if not self._accept(",") and self.tokens[self.at] != closing:
                self._unexpected()
        return items

    def _accept(self, token: str) -> bool:
        found = self.tokens[self.at] == token
        self.at += found
        return found

    def _unexpected(self) -> NoReturn:
        token = self.tokens[self.at]
        if token == _END:
            self._fail("the expression stops too soon", self.at - 1)
        if differential := _DIFFERENTIAL.search(self.text[-12:]):
            self._fail(f"leave out the final {differential[1]}", len(self.tokens) - 3)
        if self.at and (_is_name(token) or _is_number(token) or token == "("):
            self._fail(f"write * or another operator before {token[:20]}")
        hints = {",": "; a decimal point is written as .", "|": "; write Abs(x) for |x|", "\\": "; LaTeX is not read"}
        self._fail(f"unexpected {token!r}{hints.get(token, '')}")

    def _fail(self, cause: str, at: int | None = None) -> NoReturn:
        starts = [match.start() for match in _TOKEN.finditer(self.text)]
        column = starts[min(self.at if at is None else at, len(starts) - 1)]
        excerpt = self.text[max(0, column - 30) : column + 30].strip()
        raise ExpressionError(f"{cause} (character {column + 1} of {excerpt!r})")
