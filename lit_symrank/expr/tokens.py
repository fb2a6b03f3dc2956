"""The vocabulary: the paper's tokens, and ours for parameters, floats and unknown functions."""

from lit_symrank.expr.names import ARITIES, ELEMENTARY

PAD = "[PAD]"
CLS = "[CLS]"
# Joins the arguments of a function that has more than two, so that every tree is binary.
ARGUMENTS = "args"
UNKNOWN_CONSTANT, UNKNOWN_UNARY, UNKNOWN_BINARY = "FUNC0", "FUNC1", "FUNC2"


def function_token(name: str, arity: int) -> str:
    """`sin` for one argument and `besselj_2` for two or more, so that a token fixes its number of children."""
    return name if arity < 2 else f"{name}_2"


def _functions(arity: int) -> tuple[str, ...]:
    return tuple(function_token(name, arity) for name, known in ARITIES.items() if arity in (min(n, 2) for n in known))


# Tokens of a kind have the same number of children, and can stand in for one that training never saw.
KINDS: tuple[tuple[int, tuple[str, ...]], ...] = (
    (0, (PAD,)),
    (1, (CLS,)),
    (0, ("x",)),
    (1, ("INT+", "INT-")),
    (0, ("0", "1", "2")),
    (0, ("CONST1", "CONST2", "CONST3", "PARAM", "FLOAT")),
    (0, ("pi", "I", UNKNOWN_CONSTANT)),
    (1, (*_functions(1), UNKNOWN_UNARY)),
    (2, ("add", "mul", "div", "pow", ARGUMENTS, *_functions(2), UNKNOWN_BINARY)),
)
VOCABULARY = tuple(token for _, tokens in KINDS for token in tokens)
CHILDREN = {token: children for children, tokens in KINDS for token in tokens}
TOKEN_IDS = {token: index for index, token in enumerate(VOCABULARY)}
NON_ELEMENTARY = frozenset(
    {function_token(name, arity) for name in ARITIES.keys() - ELEMENTARY for arity in ARITIES[name]}
    | {UNKNOWN_UNARY, UNKNOWN_BINARY}
)
