"""Generates verified (integrand, integral) pairs: the paper's six generators, and one for shapes that people write."""

from lit_symrank.corpus.generators.sampling import GENERATORS, Recipe, Sample
from lit_symrank.corpus.generators.stream import generate

__all__ = ["GENERATORS", "Recipe", "Sample", "generate"]
