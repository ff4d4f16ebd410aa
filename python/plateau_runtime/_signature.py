from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, TypeVar

from . import _native
from ._arguments import listed, milliseconds, names
from ._composite import Composite, Kind
from ._examples import ExampleInput
from ._specs import Obstacle, TensorSpec
from .errors import InvalidArgumentError

Table = TypeVar("Table")


class Signature:
    """One way to call a model. Any number of threads may use it at once, and it keeps the model loaded."""

    def __init__(
        self,
        handle: _native.SignatureHandle,
        timeout_ms: int,
        composites: Iterable[tuple[bool, str, Kind]],
        recipe: tuple[Any, ...],
    ) -> None:
        self._handle, self._timeout_ms, self._recipe = handle, timeout_ms, recipe
        self.key, inputs, outputs = _native.describe(handle)
        self.inputs: Mapping[str, TensorSpec] = MappingProxyType({spec[0]: TensorSpec(*spec) for spec in inputs})
        self.outputs: Mapping[str, TensorSpec] = MappingProxyType({spec[0]: TensorSpec(*spec) for spec in outputs})
        self._input_keys = frozenset(self.inputs)
        self._composite_inputs: dict[str, Composite] = {}
        self._composite_outputs: dict[str, Composite] = {}
        for is_output, key, kind in composites:
            if composite := Composite.declared(key, kind, self.outputs if is_output else self.inputs):
                (self._composite_outputs if is_output else self._composite_inputs)[key] = composite

    @property
    def features(self) -> Mapping[str, TensorSpec]:
        """The features of the tf.Examples that the signature takes. A call may pass them instead of Examples."""
        return MappingProxyType(self._examples.features if self._examples else {})

    @property
    def obstacles(self) -> list[Obstacle]:
        """All that stops it from running, as `plateau check` lists it."""
        return [Obstacle(*each) for each in _native.obstacles(self._handle)]

    def __call__(self, /, *only_input: Any, **inputs: Any) -> dict[str, Any]:
        """Gives an `Array`, a `Sparse` or a `Ragged` for each output. A sole input needs no name."""
        if only_input:
            inputs = self._with_unnamed(only_input, inputs)
        if inputs.keys() != self._input_keys:
            inputs = self._flatten(inputs)
        results = _native.call(self._handle, inputs, None, self._timeout_ms)
        return self._join(results, self._composite_outputs) if self._composite_outputs else results

    def run(
        self, inputs: Mapping[str, Any], *, outputs: str | Iterable[str] | None = None, timeout: float | None = None
    ) -> dict[str, Any]:
        """Calls the signature with a dict of inputs. `timeout` is in seconds. Only the named outputs are computed."""
        timeout_ms = self._timeout_ms if timeout is None else milliseconds(timeout)
        keys = None if outputs is None else self._select(outputs)
        parts = None if keys is None else [spec.key for key in keys for spec in self._parts_of_output(key)]
        flat = dict(inputs) if inputs.keys() == self._input_keys else self._flatten(inputs)
        results = _native.call(self._handle, flat, parts, timeout_ms)
        return self._join(results, self._composite_outputs if keys is None else keys)

    def predict(
        self,
        table: Table,
        *,
        outputs: str | Iterable[str] | None = None,
        keep: bool | str | Iterable[str] = False,
        ignore: str | Iterable[str] = (),
        prefix: str = "",
        as_bytes: bool = False,
        whole_outputs: bool = False,
        batch_size: int = 256,
        timeout: float | None = None,
    ) -> Table:
        """Scores each row of a pandas, Polars or Arrow table, or of a dict of columns, and gives the same kind.

        Args:
            table: It has a column named for each input or feature. Other columns are not read.
            outputs: Those to compute. By default all.
            keep: Columns of the table to put in front of the outputs, or True for all.
            ignore: Unused columns that are not misspelt, although they resemble a missing feature or input.
            prefix: Goes in front of the name of each output.
            as_bytes: Leaves the text of outputs as `bytes`.
            whole_outputs: Runs a row at a time, and gives each all of each output, whatever its first axis counts.
            batch_size: The most rows in one run.
            timeout: Seconds for each run.
        """
        from ._predict import Predictor

        predictor = Predictor(self, outputs, keep, ignore, prefix, as_bytes, whole_outputs, batch_size, timeout)
        return predictor.predict(table)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __repr__(self) -> str:
        return f"<plateau_runtime.Signature {self.key!r} from {list(self.inputs)} to {list(self.outputs)}>"

    @cached_property
    def _examples(self) -> ExampleInput | None:
        return ExampleInput.find(self._handle, self.inputs)

    @cached_property
    def _argument_names(self) -> list[str]:
        return _native.argument_names(self._handle)

    def _with_unnamed(self, values: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        entry_of = {part.key: key for key, composite in self._composite_inputs.items() for part in composite.parts}
        keys = {
            entry_of.get(key, key) for key, spec in self.inputs.items() if len(self.inputs) == 1 or not spec.has_default
        }
        if len(values) != 1 or len(keys) != 1 or keys <= named.keys():
            raise InvalidArgumentError(f"signature {self.key!r} takes its inputs by name: {listed(self.inputs)}")
        return {keys.pop(): values[0], **named}

    def _find_composite(self, key: str, value: Any, given: Collection[str]) -> Composite | None:
        if key in self.inputs:
            return Composite.flattened(key, value, self.inputs, given, lambda: self._argument_names.count(key))
        return self._composite_inputs.get(key)

    def _flatten(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Turns sparse tensors, ragged tensors and features into the tensors that the graph takes."""
        flat: dict[str, Any] = {}
        has_features = False
        for key, value in inputs.items():
            if composite := self._find_composite(key, value, inputs):
                if twice := [part.key for part in composite.parts if part.key != key and part.key in inputs]:
                    raise InvalidArgumentError(f"input {key!r} is given whole, and also as {listed(twice)}")
                flat.update(composite.split(value))
            elif key in self.inputs:
                flat[key] = value
            elif key in self.features:
                has_features = True
            else:
                known = listed([*self._composite_inputs, *self.inputs, *self.features])
                raise InvalidArgumentError(f"signature {self.key!r} has no input {key!r}; it has {known}")
        if has_features and (examples := self._examples):
            flat[examples.spec.key] = examples.from_call(inputs)
        return flat

    def _select(self, outputs: str | Iterable[str] | None) -> list[str]:
        """The keys of results, in which a sparse or ragged one counts once."""
        entry_of = {part.key: key for key, composite in self._composite_outputs.items() for part in composite.parts}
        known = list(dict.fromkeys(entry_of.get(key, key) for key in self.outputs))
        if outputs is None:
            return known
        keys = list(dict.fromkeys(names(outputs)))
        if not keys or not all(key in self.outputs or key in known for key in keys):
            raise InvalidArgumentError(f"outputs: expected some of {listed(known)}, got {listed(keys)}")
        return keys

    def _parts_of_output(self, key: str) -> list[TensorSpec]:
        return self._composite_outputs[key].parts if key in self._composite_outputs else [self.outputs[key]]

    def _join(self, results: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
        for key in keys:
            if composite := self._composite_outputs.get(key):
                results[key] = composite.join(results)
        return results
