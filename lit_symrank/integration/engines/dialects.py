"""How each engine is started and spoken to."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr

from lit_symrank.expr.names import INVERSE, TRIGONOMETRIC

# Commands spell these in two halves, since an engine may echo its input.
ANSWER, DONE = "@answer", "@done"

_ELEMENTARY = {name: f"{name}({{}})" for name in (*TRIGONOMETRIC, *INVERSE, "exp", "log", "erf")} | {"Abs": "abs({})"}


@dataclass(frozen=True)
class Dialect:
    name: str
    command: tuple[str, ...]
    preamble: str
    request: str
    """Takes `integrand`, `variable` and `facts`, and prints the answer on one line after ANSWER."""
    done: str
    """Prints DONE."""
    constants: Mapping[Basic, str]
    writes: Mapping[str, str]
    """For each SymPy function that the engine has, a template for its arguments."""
    reads: Mapping[str, Callable[..., Any]]
    """The engine's functions whose name or arguments differ from SymPy's."""
    fact: str = ""
    """Takes `symbol` and `relation`, to tell the engine a sign."""
    normalise: Callable[[str], str] = str


def _gamma(*args: Expr) -> Expr:
    return sympy.gamma(*args) if len(args) == 1 else sympy.uppergamma(*args)


def _by_sine(function: Callable[..., Expr]) -> Callable[..., Expr]:
    """FriCAS takes the sine of the amplitude, and takes it first."""
    return lambda *args: function(*args[1:-1], sympy.asin(args[0]), args[-1]) if args[1:] else function(*args)


FRICAS = Dialect(
    name="fricas",
    command=("fricas", "-nosman"),
    preamble=(
        ")set output algebra off\n)set messages type off\n)set messages autoload off\n"
        ")set messages prompt none\n)set history off\n"
    ),
    request='PRINC(concat("@ans", concat("wer", unparse(integrate({integrand}, {variable})::InputForm))))$Lisp\n',
    done='TERPRI()$Lisp\nPRINC(concat("@do", "ne"))$Lisp\nTERPRI()$Lisp\nFORCE_-OUTPUT()$Lisp\n',
    constants={sympy.pi: "%pi", sympy.E: "exp(1)", sympy.I: "sqrt(-1)"},
    writes=_ELEMENTARY
    | {name: f"{name}({{}})" for name in ("erfi", "Ei", "Si", "Ci", "Shi", "Chi", "li")}
    | {
        "erfc": "(1-erf({}))",
        "fresnels": "fresnelS({})",
        "fresnelc": "fresnelC({})",
        "LambertW": "lambertW({})",
        "gamma": "Gamma({})",
        "uppergamma": "Gamma({},{})",
        "polylog": "polylog({},{})",
        **{f"bessel{kind}": f"bessel{kind.upper()}({{}},{{}})" for kind in "jyik"},
    },
    reads={
        "pi": lambda: sympy.pi,
        "complex": lambda real, imaginary: real + sympy.I * imaginary,
        "nthRoot": sympy.root,
        "Gamma": _gamma,
        "ellipticF": _by_sine(sympy.elliptic_f),
        "ellipticE": _by_sine(sympy.elliptic_e),
        "ellipticPi": _by_sine(sympy.elliptic_pi),
        "hypergeometricF": sympy.hyper,
    },
    normalise=lambda text: re.sub(r"::\w+(\(\w*(\(\))?\))?", "", text),
)

MAXIMA = Dialect(
    name="maxima",
    command=("maxima", "--very-quiet"),
    # `retrieve` is how Maxima asks its user a question.
    preamble=':lisp (defun retrieve (question flag) (merror "asked"))\ndisplay2d:false$ linel:1000000$\n',
    request=(
        "supcontext(call)$ {facts} "
        'errcatch(?princ(sconcat("@ans", "wer", string(integrate({integrand}, {variable})))))$ killcontext(call)$\n'
    ),
    done='?terpri()$ ?princ(sconcat("@do", "ne"))$ ?terpri()$ ?force\\-output()$\n',
    fact="assume({symbol}{relation}0)$",
    constants={sympy.pi: "%pi", sympy.E: "%e", sympy.I: "%i"},
    writes=_ELEMENTARY
    | {name: f"expintegral_{name.lower()}({{}})" for name in ("Ei", "Si", "Ci", "Shi", "Chi", "li")}
    | {
        "sign": "signum({})",
        "erfc": "erfc({})",
        "erfi": "erfi({})",
        "atan2": "atan2({},{})",
        "fresnels": "fresnel_s({})",
        "fresnelc": "fresnel_c({})",
        "LambertW": "lambert_w({})",
        "gamma": "gamma({})",
        "uppergamma": "gamma_incomplete({},{})",
        "expint": "expintegral_e({},{})",
        "polylog": "li[{}]({})",
        **{f"bessel{kind}": f"bessel_{kind}({{}},{{}})" for kind in "jyik"},
    },
    reads={f"expintegral_{name.lower()}": getattr(sympy, name) for name in ("Ei", "Si", "Ci", "Shi", "Chi", "li")}
    | {f"bessel_{kind}": getattr(sympy, f"bessel{kind}") for kind in "jyik"}
    | {
        "expintegral_e": sympy.expint,
        "gamma_incomplete": sympy.uppergamma,
        "gamma_incomplete_lower": sympy.lowergamma,
        "fresnel_s": sympy.fresnels,
        "fresnel_c": sympy.fresnelc,
        "lambert_w": sympy.LambertW,
        "hypergeometric": sympy.hyper,
    },
    normalise=lambda text: re.sub(r"\bli\[(\d+)\]\(", r"polylog(\1,", text),
)

GIAC = Dialect(
    name="giac",
    command=("giac",),
    preamble="",
    # Printed, since Giac shows a long result as "Done".
    request='purge({symbols}); {facts}\nprint("@ans"+"wer"+string(integrate({integrand}, {variable})))\n',
    done='print("@do"+"ne")\n',
    fact="assume({symbol}{relation}0);",
    constants={sympy.pi: "pi", sympy.E: "exp(1)", sympy.I: "i"},
    writes={name: template for name, template in _ELEMENTARY.items() if name not in ("asech", "acsch")}
    | {name: f"{name}({{}})" for name in ("sign", "floor", "erfc", "Ei", "Si", "Ci", "LambertW")}
    | {
        "log": "ln({})",
        "asech": "acosh(1/{})",
        "acsch": "asinh(1/{})",
        "gamma": "Gamma({})",
        "uppergamma": "ugamma({},{})",
    },
    reads={"Gamma": _gamma, "ugamma": sympy.uppergamma, "igamma": sympy.lowergamma},
)
