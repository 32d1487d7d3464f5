"""The shipped weights, one folder a model, each with its card."""

from pathlib import Path

MODELS = Path(__file__).parent
