"""The functions and constants we know, and their spellings. A thing's own name is SymPy's, where SymPy has it."""

TRIGONOMETRIC = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "coth", "sech", "csch")
INVERSE = tuple(f"a{name}" for name in TRIGONOMETRIC)
ELEMENTARY = frozenset({"exp", "log", "atan2", "sinc", *TRIGONOMETRIC, *INVERSE})

# Special functions and their numbers of arguments: the paper's Table 4, then others that integrands and answers use.
_SPECIAL = {
    (1,): """gamma loggamma erf erfc erfi dawson fresnelc fresnels Fresnelg Fresnelf Ei Si Ci Ssi Shi Chi dilog
        elliptic_k EllipticK EllipticCK EllipticCE re im conjugate Abs arg sign floor ceiling round
        li frac factorial airyai airybi airyaiprime airybiprime erfinv""",
    (2,): """besseli besselj besselk bessely AngerJ WeberE hankel1 hankel2 StruveH StruveL uppergamma lowergamma
        polygamma chebyshevu chebyshevt hermite laguerre legendre LegendreQ elliptic_f EllipticF expint polylog
        JacobiAM JacobiCD JacobiCS JacobiCN JacobiDC JacobiDS JacobiDN JacobiNC JacobiNS JacobiND JacobiSC JacobiSN
        JacobiSD binomial Mod""",
    (1, 2): "zeta harmonic elliptic_e EllipticE LambertW Heaviside DiracDelta",
    (2, 3): "elliptic_pi EllipticPi",
    (3,): "hyper",
}
ARITIES: dict[str, tuple[int, ...]] = (
    dict.fromkeys(sorted(ELEMENTARY), (1,))
    | {"atan2": (2,)}
    | {name: arities for arities, names in _SPECIAL.items() for name in names.split()}
)
# Written as calls, but read as powers or as other functions.
SHORTHANDS = {"sqrt": (1,), "cbrt": (1,), "root": (2,), "log10": (1,), "log2": (1,), "digamma": (1,)}

_OTHER_SPELLINGS = {
    "ln": "log",
    "signum": "sign",
    "sgn": "sign",
    "ceil": "ceiling",
    "argument": "arg",
    "lngamma": "loggamma",
    "psi": "digamma",
    "hankelh1": "hankel1",
    "hankelh2": "hankel2",
    "hermiteh": "hermite",
    "laguerrel": "laguerre",
    "legendrep": "legendre",
    "hypergeom": "hyper",
    "dirac": "DiracDelta",
    "productlog": "LambertW",
    "max": "Max",
    "min": "Min",
} | {f"arc{name}": f"a{name}" for name in TRIGONOMETRIC}
_BY_LOWER_CASE = {name.lower(): name for name in (*ARITIES, *SHORTHANDS)} | _OTHER_SPELLINGS
# Maple tells these apart by the number of arguments.
_BY_ARITY = {
    ("atan", 2): "atan2",
    ("gamma", 2): "uppergamma",
    ("Ei", 2): "expint",
    ("digamma", 2): "polygamma",
    ("laguerre", 3): "assoc_laguerre",
    ("legendre", 3): "assoc_legendre",
}
# Maple's derivatives and extra parameters, which we read as functions we know nothing about.
_UNMODELLED = {
    ("Abs", 2), ("sign", 2), ("floor", 2), ("ceiling", 2), ("round", 2), ("frac", 2), ("erfc", 2),
    ("airyai", 2), ("airybi", 2), ("zeta", 3), ("LegendreQ", 3),
}  # fmt: skip
# Users name their own functions with Greek letters, so these count only as SymPy or Maple spell them.
_CASE_SENSITIVE = {"psi": {"Psi"}, "chi": {"Chi"}, "li": {"li"}}

CONSTANTS = {
    "pi": "pi",
    "Pi": "pi",
    "PI": "pi",
    "E": "E",
    "I": "I",
    "oo": "oo",
    "infinity": "oo",
    "zoo": "zoo",
    "nan": "nan",
    "EulerGamma": "EulerGamma",
    "Catalan": "Catalan",
    "GoldenRatio": "GoldenRatio",
    "True": "true",
    "False": "false",
}


def resolve_function(written: str, arity: int) -> tuple[str, tuple[int, ...]]:
    """Our name for a function as written, and the numbers of arguments it takes (empty if we do not know it)."""
    key = written.removesuffix(f"_{arity}").lower()
    name = _BY_LOWER_CASE.get(key)
    if name is None or (key in _CASE_SENSITIVE and written.removesuffix(f"_{arity}") not in _CASE_SENSITIVE[key]):
        return written, ()
    if (name, arity) in _UNMODELLED:
        return f"{written}_{arity}", ()
    name = _BY_ARITY.get((name, arity), name)
    return name, (1, 2) if name == "log" else ARITIES.get(name) or SHORTHANDS.get(name, ())


_NEVER_SYMBOLS = frozenset(
    {"ln", "sqrt", "abs", "erf", *ELEMENTARY, *(f"arc{name}" for name in TRIGONOMETRIC)},
)


def lacks_brackets(name: str) -> bool:
    """Whether a name that stands alone is really a function, as in `sin x` or `sinx`."""
    lower = name.lower()
    return lower in _NEVER_SYMBOLS or lower.removesuffix("x") in _NEVER_SYMBOLS
