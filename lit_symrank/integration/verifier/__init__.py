"""Decides whether an expression is an antiderivative that is safe to use.

Doubles find where the two expressions may stop being analytic (`breakpoints`). Ball arithmetic then compares the
derivative with the integrand once in each interval between those points, and looks for a jump at each (`line`).
"""

from lit_symrank.integration.verifier.check import Fault, Jump, Verdict, verify

__all__ = ["Fault", "Jump", "Verdict", "verify"]
