"""Comparing finished runs: statistics, figures and one HTML page."""
