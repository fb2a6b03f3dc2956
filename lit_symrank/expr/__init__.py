"""Expressions: a parser that evaluates nothing, and the one path from text or SymPy to a token tree.

Only `symbolic` imports SymPy, so ranking text never pays for it.
"""

from lit_symrank.expr.tree import Expression, Tree, skeleton, to_tree

__all__ = ["Expression", "Tree", "skeleton", "to_tree"]
