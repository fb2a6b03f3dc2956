"""The trained models and the labelled corpus that come with the package. docs/models.md describes them."""

from pathlib import Path

_FOLDER = Path(__file__).parent
CORPUS = _FOLDER / "corpus"
METHOD_RANKER = _FOLDER / "methods.safetensors"
PORTABLE_METHOD_RANKER = _FOLDER / "methods.onnx"
PORTABLE_RULE_RANKER = _FOLDER / "rules.onnx"
PORTABLE_ADVISORS = {"weights": _FOLDER / "weights.onnx", "precedence": _FOLDER / "precedence.onnx"}
