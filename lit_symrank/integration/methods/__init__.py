"""The built-in methods, in their fixed order."""

from lit_symrank.integration.methods import stock
from lit_symrank.integration.registry import Method

BUILT_IN: tuple[Method, ...] = stock.METHODS
