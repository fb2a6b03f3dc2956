"""TPTP problems, their clauses as a graph, and the E prover."""
