"""Functions that have a twin for each device. TensorFlow's optimiser calls the CPU's, so it is on for these cases."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.ops import control_flow_switch_case

from oracle import Oracle


def _twins(name: str, called: tuple[str, Callable[..., Any]], **others: Callable[..., Any]) -> Any:
    """Returns the function in `called`, and adds the others to the library of each graph that calls it."""

    def variant(device: str, body: Callable[..., Any]) -> Any:
        attributes = {"api_implements": name} | ({"api_preferred_device": device} if device else {})
        return tf.function(body, autograph=False, experimental_attributes=attributes)

    first, rest = variant(*called), [variant(device, body) for device, body in others.items()]

    def call(*arguments: Any, gradients: bool = False) -> Any:
        for twin in rest:
            concrete = twin.get_concrete_function(*arguments)
            concrete.add_to_graph()
            if gradients:
                concrete.add_gradient_functions_to_graph()
        return first(*arguments)

    return call


def _plain(name: str = "shift") -> Any:
    return _twins(name, ("", lambda x: x + 1), CPU=lambda x: x + 20, GPU=lambda x: x + 300)


def preferences(o: Oracle) -> None:
    bodies = {"": lambda x: x + 1, "CPU": lambda x: x + 20, "GPU": lambda x: x + 300, "TPU": lambda x: x + 4000}
    for called, *others in [["", "CPU"], ["GPU", "CPU", "TPU"], ["CPU", "GPU"], ["", "GPU"], ["GPU", "TPU"], ["GPU"]]:
        with o.graph(f"{called!r} beside {others}", optimized=True) as g:
            call = _twins("shift", (called, bodies[called]), **{device: bodies[device] for device in others})
            g.run(-call(g.input([1.0, 2.0], [None])) * 2)
    with o.graph("two interfaces", optimized=True) as g:
        scale = _twins("scale", ("", lambda x: x * 2), CPU=lambda x: x * 3)
        g.run(-scale(_plain()(g.input([1.0, 2.0], [None]))))
    with o.graph("signatures that differ", optimized=True) as g:
        call = _twins("shift", ("", lambda x: x + 1), CPU=lambda x: (x + 20, x))
        g.run(-call(g.input([1.0, 2.0], [None])) * 2)
    with o.graph("an op that only a GPU has", optimized=True) as g:
        call = _twins("rnn", ("GPU", lambda x: tf.raw_ops.CudnnRNN(**_rnn_inputs(x))[0]), CPU=tf.tanh)
        g.run(-call(g.input([[[1.0, 2.0]]], [1, 1, 2])) * 2)


def _rnn_inputs(x: Any) -> dict[str, Any]:
    return {"input": x, "input_h": x, "input_c": x, "params": tf.zeros([48])}


def places(o: Oracle) -> None:
    def loop(call: Any, x: Any) -> Any:
        return tf.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, call(y)), [0, x])[1]

    def branch(call: Any, x: Any) -> Any:
        return tf.cond(x[0] > 0, lambda: call(x), lambda: x)

    def pipeline(call: Any, x: Any) -> Any:
        return tf.data.Dataset.from_tensors(x).map(lambda y: -call(y) * 2).get_single_element()

    def twin(call: Any, x: Any) -> Any:
        return _twins("outer", ("", lambda y: y), CPU=lambda y: call(y) * 2)(x)

    def nested(call: Any, x: Any) -> Any:
        return tf.function(lambda y: tf.function(call)(y) * 2)(x)

    def compiled(call: Any, x: Any) -> Any:
        return tf.function(lambda y: call(y) * 2, jit_compile=True)(x)

    def compiled_loop(call: Any, x: Any) -> Any:
        return tf.function(lambda y: branch(call, loop(call, y)), jit_compile=True)(x)

    def by_device(x: Any) -> Any:
        branches = {"CPU": lambda: x + 20, "GPU": lambda: x + 300}
        return control_flow_switch_case.execute_fn_for_device(branches, lambda: x + 1)

    for place in [lambda call, x: call(x), loop, branch, pipeline, twin, nested, compiled, compiled_loop]:
        for kind, call in [("twins", _plain()), ("DeviceIndex", by_device)]:
            with o.graph(f"{kind} in {place.__name__}", optimized=True) as g:
                g.run(-tf.function(place, autograph=False)(call, g.input([1.0, 2.0], [None])) * 2)


def state(o: Oracle) -> None:
    with o.graph(optimized=True) as g:
        total = tf.Variable(0.0)
        call = _twins("add", ("", lambda x: total.assign_add(x) + 0), CPU=lambda x: total.assign_add(10 * x) + 0)
        g.run(total.initializer)
        g.run(-call(g.input(2.0, [])) * 2)
        g.run(total.read_value())


def calls_by_name(o: Oracle) -> None:
    def call(x: Any) -> Any:
        graph = tf.compat.v1.get_default_graph()
        for device, shift in [("CPU", 20), ("GPU", 300)]:
            attributes = {"api_implements": "shift", "api_preferred_device": device}
            twin = tf.function(lambda y, by=shift: (y + by, y * by), experimental_attributes=attributes)
            concrete = twin.get_concrete_function(x)
            concrete.add_to_graph(graph)
        return tf.subtract(*graph.create_op(concrete.name.decode(), [x], [tf.float32] * 2, name="call").outputs)

    for place, build in [("a graph", call), ("a function", tf.function(call, autograph=False))]:
        with o.graph(place, optimized=True) as g:
            g.run(-build(g.input([1.0, 2.0], [None])) * 2)


def gradients(o: Oracle) -> None:
    """Each twin hands its gradient other intermediate values."""
    bodies = {"few": lambda x: x * x, "many": lambda x: tf.sin(x) * tf.exp(x * x) / (x + 5), "other": tf.sin}
    for called, chosen in [("few", "many"), ("many", "few"), ("few", "other")]:

        def slope(x: Any, called: str = called, chosen: str = chosen) -> Any:
            y = _twins("curve", ("GPU", bodies[called]), CPU=bodies[chosen])(x, gradients=True)
            return y, tf.gradients(y * 3, x)[0]

        for place, build in [("a graph", slope), ("a function", tf.function(slope, autograph=False))]:
            with o.graph(f"{called} for {chosen} in {place}", optimized=True) as g:
                value, gradient = build(g.input([0.5, 1.0], [None]))
                g.run(-value * 2)
                g.run(value, gradient)
