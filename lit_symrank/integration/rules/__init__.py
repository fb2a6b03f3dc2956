"""Integration as a student does it: a search over SymPy's rules, in an order that a model can choose."""
