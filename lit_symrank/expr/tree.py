"""The one path from text or a SymPy expression to the unary-binary token tree that models read."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from lit_symrank.errors import ExpressionError
from lit_symrank.expr import limits
from lit_symrank.expr.names import ARITIES
from lit_symrank.expr.parser import parse
from lit_symrank.expr.slips import check_names
from lit_symrank.expr.terms import Call, Number, Product, Sum, Term, TermBuilder, summands
from lit_symrank.expr.tokens import (
    ARGUMENTS,
    CHILDREN,
    CLS,
    UNKNOWN_BINARY,
    UNKNOWN_CONSTANT,
    UNKNOWN_UNARY,
    function_token,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from sympy import Expr

Expression: TypeAlias = "str | Expr"
Tokens: TypeAlias = tuple[str, ...]

_USUAL_VARIABLES = frozenset({"t", "u", "v", "y", "z", "theta", "phi", "θ", "φ"})


class Tree(NamedTuple):
    """Tokens in prefix order, and each one's parent. The root is `[CLS]`, at 0, and is its own parent."""

    tokens: Tokens
    parents: list[int]


class MeasuredTree(Tree):
    """With the numbers that `expr.measures` works out."""

    measures: "NDArray[np.float32]"


def to_tree(expression: Expression, variable: "Expression | None" = None) -> Tree:
    """The tree of an integrand.

    >>> to_tree("sin(t) + 37")
    Tree(tokens=('[CLS]', 'add', 'INT+', 'CONST2', 'sin', 'x'), parents=[0, 0, 1, 2, 1, 4])
    """
    return term_tree(*read_term(expression, variable))


def term_tree(term: Term, variable: str) -> Tree:
    return _tree((CLS, *_checked_tokens(term, variable)))


def tree_reader(algebra: bool) -> "Callable[[Expression, Expression | None], Tree]":
    """What makes a model's input from a user's integrand, given the model's option of that name."""
    return partial(_read_typed, algebra)


def _read_typed(algebra: bool, expression: Expression, variable: "Expression | None") -> Tree:
    make: Callable[[Expression, Expression | None], Tree] = to_tree
    if algebra:
        from lit_symrank.expr.measures import measured_tree  # It imports this module, and FLINT.

        make = measured_tree
    tree = make(expression, variable)
    if isinstance(expression, str):
        check_names(expression, (str(variable),))
    return tree


def marked_tree(integrand: Tree, expression: Tree) -> Tree:
    """What a model reads to score a substitution or a choice of part: the expression, and where the integrand has it.

    >>> marked_tree(to_tree("x*exp(sin(x))"), to_tree("sin(x)")).tokens
    ('[CLS]', 'args', 'sin', 'x', 'mul', 'x', 'exp', 'FUNC0')
    """
    whole, part = (f" {' '.join(tree.tokens[1:])} " for tree in (integrand, expression))
    # In prefix order, a run of tokens that is a whole tree is a subtree. Neighbouring runs share a space.
    marked = whole.replace(part, f" {UNKNOWN_CONSTANT} ").replace(part, f" {UNKNOWN_CONSTANT} ")
    return _tree((CLS, ARGUMENTS, *part.split(), *marked.split()))


def _tree(tokens: Tokens) -> Tree:
    parents = []
    vacancies = [0]
    for position, token in enumerate(tokens):
        parents.append(vacancies.pop())
        vacancies += [position] * CHILDREN[token]
    return Tree(tokens, parents)


def skeleton(expression: Expression, variable: "Expression | None" = None) -> Tokens:
    """An integrand's tokens: the same whatever the order of its sums and products, and the names of its symbols."""
    return _checked_tokens(*read_term(expression, variable))


def read_term(expression: Expression, variable: "Expression | None") -> tuple[Term, str]:
    """An integrand in normal form, and the name of its variable."""
    builder = TermBuilder()
    name = None if variable is None else str(variable)
    if isinstance(expression, str):
        term = parse(expression, builder, symbols=(name,) if name else ())
    else:
        term = _from_sympy(expression, builder)
    if isinstance(term, Call) and term.name in ("Tuple", "Eq", "Ne", "Lt", "Le", "Gt", "Ge", "And", "Or"):
        raise ExpressionError(f"{str(expression)[:60]!r} is a list or a condition, not an integrand")
    return term, name or choose_variable(builder.symbols)


def _checked_tokens(term: Term, variable: str) -> Tokens:
    tokens = _tokens(term, variable)
    if len(tokens) > limits.MAX_NODES:
        raise ExpressionError(f"the expression has more than {limits.MAX_NODES:,} nodes")
    return tokens


def choose_variable(symbols: set[str]) -> str:
    """The variable of integration when none is given: x, the only symbol, or the only usual name for a variable."""
    if "x" in symbols or not symbols:
        return "x"
    candidates = symbols if len(symbols) == 1 else symbols & _USUAL_VARIABLES
    if len(candidates) != 1:
        raise ExpressionError(f"say which of {', '.join(sorted(symbols)[:10])} is the variable")
    return next(iter(candidates))


def _from_sympy(expression: object, builder: TermBuilder) -> Term:
    from sympy import Basic, Number

    from lit_symrank.expr.symbolic import rebuild

    if isinstance(expression, int | float):
        expression = Number(expression)
    if not isinstance(expression, Basic):
        raise ExpressionError(f"expected text or a SymPy expression, not {type(expression).__name__}")
    return rebuild(expression.as_expr() if expression.is_Poly else expression, builder)


def _tokens(term: Term, variable: str) -> Tokens:
    if isinstance(term, str):
        # The paper treats a parameter as a large integer, so it sits where an integer's digits would.
        return ("x",) if term == variable else ("INT+", "PARAM")
    if isinstance(term, Call):
        return _call(term, variable)
    if isinstance(term, Product) and term.coefficient == 1:
        return _chain("mul", _factors(term, variable))
    if isinstance(term, Sum | Product):
        return _chain("add", [_scaled(part, coefficient, variable) for part, coefficient in summands(term)])
    return _number(term)


def _scaled(part: Term, coefficient: Number, variable: str) -> Tokens:
    if part == 1:
        return _number(coefficient)
    factors = _factors(part, variable) if isinstance(part, Product) else [_tokens(part, variable)]
    return _chain("mul", factors if coefficient == 1 else [_number(coefficient), *factors])


def _factors(product: Product, variable: str) -> list[Tokens]:
    return [
        _tokens(base, variable) if exponent == 1 else ("pow", *_tokens(base, variable), *_tokens(exponent, variable))
        for base, exponent in product.factors
    ]


def _call(call: Call, variable: str) -> Tokens:
    if call.name == "FLOAT":
        return ("INT+", "FLOAT")
    arguments = [_tokens(argument, variable) for argument in call.arguments]
    if not arguments:
        return (call.name if call.name in ("pi", "I") else UNKNOWN_CONSTANT,)
    if len(arguments) in ARITIES.get(call.name, ()):
        token = function_token(call.name, len(arguments))
    else:
        token = UNKNOWN_UNARY if len(arguments) == 1 else UNKNOWN_BINARY
    return (token, *arguments[0], *(_nest(ARGUMENTS, arguments[1:]) if arguments[1:] else ()))


def _chain(operator: str, operands: list[Tokens]) -> Tokens:
    """Constants first, then shorter before longer: an order that the input's order cannot change."""
    if len(operands) == 1:
        return operands[0]
    return _nest(operator, sorted(operands, key=lambda tokens: ("x" in tokens, len(tokens), tokens)))


def _nest(operator: str, operands: list[Tokens]) -> Tokens:
    tokens: list[str] = []
    for operand in operands[:-1]:
        tokens.append(operator)
        tokens += operand
    return (*tokens, *operands[-1])


def _number(number: Number) -> Tokens:
    if not isinstance(number, int):
        return ("div", *_number(number.numerator), *_number(number.denominator))
    size = abs(number)
    digits = str(size) if size <= 2 else "CONST1" if size < 10 else "CONST2" if size < 100 else "CONST3"
    return ("INT-" if number < 0 else "INT+", digits)
