"""Integration: methods, engines, the verifier, and the workers they run in. Nothing here imports torch."""
