"""Runs TensorFlow SavedModels without TensorFlow, with memory that stays flat.

>>> model = plateau_runtime.load("models/ranker")
>>> model.signatures["serving_default"](price=[24.99], category=["kitchen"])["click"]
"""

from . import _native, errors
from ._arrays import Array
from ._composite import Ragged, Sparse
from ._memory import memory_report, set_memory_limit
from ._model import Model, TableStatistics, load
from ._signature import Signature
from ._specs import Obstacle, TensorSpec
from ._verdict import Verdict, check
from .errors import Error

__version__ = _native.version()
__all__ = [
    "Array",
    "Error",
    "Model",
    "Obstacle",
    "Ragged",
    "Signature",
    "Sparse",
    "TableStatistics",
    "TensorSpec",
    "Verdict",
    "check",
    "errors",
    "load",
    "memory_report",
    "set_memory_limit",
]
