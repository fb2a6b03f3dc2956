"""Labelled integrands: file formats, generators and labelling. Nothing here imports torch."""
