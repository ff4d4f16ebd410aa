"""The two ways to write a case: one op by name, or any graph."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

from oracle import values
from oracle.recording import Compare, Recording, Run
from oracle.values import Shape, array, describe, dtype_of

PYTHON_DTYPES = {"b": "bool", "i": "int32", "f": "float32", "c": "complex64"}
HANDLES = (tf.resource, tf.variant)


@dataclass
class Const:
    """An input that is a constant of the graph, where the optimiser can see it."""

    value: Any


@dataclass
class Var:
    """An input that is a variable with this value. The case also records its value afterwards."""

    value: Any


def is_typed(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic)


def to_tensor(value: Any, dtype: str | None = None) -> Any:
    """A numpy value keeps its dtype. A Python one takes `dtype`, or else int32, float32, bool or string."""
    if is_typed(value):
        return array(value, dtype_of(value))
    return array(value, dtype or PYTHON_DTYPES.get(np.asarray(value).dtype.kind, "string"))


def unwrapped(value: Any) -> Any:
    return value.value if isinstance(value, Const | Var) else value


def comparison(shapes_only: bool, unordered: bool) -> Compare:
    return Compare.SHAPES if shapes_only else Compare.UNORDERED if unordered else Compare.VALUES


class OpCase:
    """The graph of one op. It is written without TensorFlow's Python API, which would refuse the invalid ones."""

    def __init__(self, name: str, inputs: Sequence[Any], attrs: Mapping[str, Any]) -> None:
        self._op = op_def_registry.get(name)
        if self._op is None or len(inputs) != len(self._op.input_arg):
            raise TypeError(f"{name} is not an op with {len(inputs)} inputs")
        self.graph = tf.compat.v1.GraphDef()
        self.graph.versions.producer = tf.version.GRAPH_DEF_VERSION
        self.assign, self.call, self.read = Run(), Run(targets=["op"]), Run()
        self._attrs = dict(attrs)
        self._descriptions: list[str] = []

        arguments = [
            (argument, list(given) if argument.number_attr or argument.type_list_attr else [given])
            for argument, given in zip(self._op.input_arg, inputs, strict=True)
        ]
        for argument, items in arguments:
            for item in map(unwrapped, items):
                if argument.type_attr and is_typed(item):
                    self._attrs.setdefault(argument.type_attr, dtype_of(item))
        names = [name for argument, items in arguments for name in self._add_argument(argument, items)]
        node = self._add_node("op", name, *names, **self._attrs)
        self.call.fetches = [f"op:{i}" for i, dtype in enumerate(self._output_types(node)) if dtype not in HANDLES]
        self.name = f"{name}({', '.join([*self._descriptions, *(f'{k}={str(v)[:48]}' for k, v in attrs.items())])})"

    def _add_node(self, name: str, op: str, /, *inputs: str, **attrs: Any) -> Any:
        node = self.graph.node.add(name=name, op=op, input=inputs)
        kinds = {attr.name: attr.type for attr in op_def_registry.get(op).attr}
        for key, value in attrs.items():
            node.attr[key].CopyFrom(op_def_library.value_to_attr_value(value, kinds[key], key))
        return node

    def _add_argument(self, argument: Any, items: list[Any]) -> list[str]:
        names, dtypes = [], []
        for item in items:
            wanted = argument.type or self._attrs.get(argument.type_attr)
            tensor = to_tensor(unwrapped(item), tf.as_dtype(wanted).name if wanted and wanted != tf.resource else None)
            if argument.type_attr:
                self._attrs.setdefault(argument.type_attr, dtype_of(tensor))
            dtypes.append(dtype_of(tensor))
            names.append(self._add_input(argument, item, tensor))
        if argument.number_attr:
            self._attrs.setdefault(argument.number_attr, len(items))
        if argument.type_list_attr:
            self._attrs.setdefault(argument.type_list_attr, dtypes)
        return names

    def _add_input(self, argument: Any, item: Any, tensor: Any) -> str:
        name, dtype = f"x{len(self._descriptions)}", dtype_of(tensor)
        self._descriptions.append(describe(tensor))
        if isinstance(item, Const):
            self._add_node(name, "Const", dtype=dtype, value=tf.make_tensor_proto(tensor, dtype))
            return name
        self._add_node(name, "Placeholder", dtype=dtype)
        if not isinstance(item, Var):
            self.call.feeds[f"{name}:0"] = tensor
            return name
        variable, unknown = f"{name}/variable", tf.TensorShape(None)
        if argument.is_ref:
            self._add_node(variable, "VariableV2", dtype=dtype, shape=unknown)
            self._add_node(f"{name}/assign", "Assign", variable, name, T=dtype, validate_shape=False)
            self._add_node(f"{name}/read", "Identity", variable, T=dtype)
        else:
            self._add_node(variable, "VarHandleOp", dtype=dtype, shape=unknown, shared_name=variable)
            self._add_node(f"{name}/assign", "AssignVariableOp", variable, name, dtype=dtype)
            self._add_node(f"{name}/read", "ReadVariableOp", variable, dtype=dtype)
        self.assign.feeds[f"{name}:0"] = tensor
        self.assign.targets.append(f"{name}/assign")
        self.read.fetches.append(f"{name}/read:0")
        return variable

    def _output_types(self, node: Any) -> list[Any]:
        attrs = {attr.name: attr.default_value for attr in self._op.attr if attr.HasField("default_value")}
        attrs.update(node.attr)
        missing = [attr.name for attr in self._op.attr if attr.name not in attrs]
        if missing:
            raise TypeError(f"{node.op} needs the attributes {missing}")
        types = []
        for output in self._op.output_arg:
            if output.type_list_attr:
                types += attrs[output.type_list_attr].list.type
            else:
                count = attrs[output.number_attr].i if output.number_attr else 1
                types += [output.type or attrs[output.type_attr].type] * count
        return [tf.as_dtype(number) for number in types]


class GraphCase:
    """The runs of a graph, which happen in order in one session once the graph is complete."""

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self._inputs: dict[str, Any] = {}

    def input(self, value: Any, shape: Sequence[int | None] | None = None) -> Any:
        """A placeholder that each run feeds with `value`, unless that run gives another."""
        tensor = to_tensor(value)
        placeholder = tf.compat.v1.placeholder(dtype_of(tensor), shape)
        self._inputs[placeholder.name] = tensor
        return placeholder

    def run(
        self, *wanted: Any, feeds: Mapping[Any, Any] | None = None, shapes_only: bool = False, unordered: bool = False
    ) -> None:
        """Fetches the tensors and runs the operations in `wanted`, which may be nested, sparse or ragged."""
        items = tf.nest.flatten(wanted, expand_composites=True)
        given = {key.name: to_tensor(value, key.dtype.base_dtype.name) for key, value in (feeds or {}).items()}
        fetches = [item.name for item in items if not isinstance(item, tf.Operation)]
        targets = [item.name for item in items if isinstance(item, tf.Operation)]
        self.runs.append(Run(self._inputs | given, fetches, targets, comparison(shapes_only, unordered)))


class Oracle:
    """What each function of a module of cases is given."""

    def __init__(self, recording: Recording, group: str, rng: Any) -> None:
        self.rng = rng
        self._recording = recording
        self._group = group

    def rand(self, dtype: str, shape: Shape = (), low: float | None = None, high: float | None = None) -> Any:
        """Uniform in [low, high): by default [-3, 3) for floats, and [-9, 10) or [0, 10) for integers."""
        return values.random(self.rng, dtype, shape, low, high)

    def op(self, name: str, /, *inputs: Any, **attrs: Any) -> list[Any]:
        """Records one op, and returns its outputs: none if it failed. Also takes `shapes_only` and `unordered`."""
        compare = comparison(attrs.pop("shapes_only", False), attrs.pop("unordered", False))
        case = OpCase(name, inputs, attrs)
        case.call.compare = compare
        runs = [case.assign, case.call, case.read] if case.assign.targets else [case.call]
        self._recording.add(f"{self._group}: {case.name}", case.graph, runs)
        return case.call.results

    @contextlib.contextmanager
    def graph(
        self, name: str = "", files: Mapping[str, bytes] | None = None, optimized: bool = False
    ) -> Iterator[GraphCase]:
        """Records the graph that the `with` block builds. With `files`, it runs in a folder that holds just them."""
        case = GraphCase()
        with tf.Graph().as_default() as graph:
            yield case
        if not case.runs:
            raise ValueError(f"the case {name!r} has no run")
        self._recording.add(f"{self._group}: {name}", graph.as_graph_def(), case.runs, files, optimized)
