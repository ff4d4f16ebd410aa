"""DecodeProtoV2 and EncodeProto."""

from __future__ import annotations

import struct
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import descriptor_pb2  # type: ignore[import-untyped]
from wire_format import fields, varint

from oracle import Oracle, array, special

Field = descriptor_pb2.FieldDescriptorProto
# The dtypes that each type of number goes with, and its default in proto2.
NUMBERS = {
    "double": (["float64"], "-inf"),
    "float": (["float32", "float64"], "0.1"),
    "int64": (["int64"], "-9000000000"),
    "uint64": (["uint64"], "18446744073709551615"),
    "int32": (["int32", "int64"], "-7"),
    "fixed64": (["uint64"], "3"),
    "fixed32": (["uint32", "uint64"], "4000000000"),
    "bool": (["bool"], "true"),
    "uint32": (["uint32", "uint64"], "4000000001"),
    "enum": (["int32"], "MINUS"),
    "sfixed32": (["int32", "int64"], "-8"),
    "sfixed64": (["int64"], "-9"),
    "sint32": (["int32", "int64"], "-10"),
    "sint64": (["int64"], "-11"),
}
TYPES = NUMBERS | {"string": (["string"], "é\\n"), "bytes": (["string"], r"\000\"\xff\n")}
# Every type is field 1, 2 and 3 of a message of its own.
KINDS = ["one", "many", "packed"]


def _descriptors(syntax: str, only: str = "") -> bytes:
    files = descriptor_pb2.FileDescriptorSet()
    file = files.file.add(name="test.proto", package="a.b", syntax=syntax)
    colours = file.enum_type.add(name="Colour")
    for name, number in (("FIRST", 0 if syntax == "proto3" else 2), ("ONE", 1), ("MINUS", -1)):
        colours.value.add(name=name, number=number)

    def add(to: Any, name: str, number: int, kind: str, **more: Any) -> Any:
        more = {"label": Field.LABEL_OPTIONAL, "type_name": "Colour" if kind == "enum" else None} | more
        return to.add(name=name, number=number, type=Field.Type.Value(f"TYPE_{kind.upper()}"), **more)

    if only:
        members = file.message_type.add(name="Test").field
        add(members, "one", 1, only, default_value=TYPES[only][1] if syntax == "proto2" else None)
        add(members, "many", 2, only, label=Field.LABEL_REPEATED)
        add(members, "packed", 3, only, label=Field.LABEL_REPEATED).options.packed = only in NUMBERS
        return bytes(files.SerializeToString())
    message = file.message_type.add(name="Test")
    message.oneof_decl.add(name="choice")
    inner = message.nested_type.add(name="Inner")
    add(inner.field, "id", 1, "sint32", label=Field.LABEL_REQUIRED if syntax == "proto2" else Field.LABEL_OPTIONAL)
    add(inner.field, "weights", 2, "float", label=Field.LABEL_REPEATED)
    add(message.field, "name", 5, "string")
    add(message.field, "inner", 1, "message", type_name="Inner")
    add(message.field, "children", 2, "message", type_name=".a.b.Test", label=Field.LABEL_REPEATED)
    add(message.field, "count", 3, "int32", oneof_index=0)
    add(message.field, "label", 4, "bytes", oneof_index=0)
    add(message.field, "colours", 6, "enum", label=Field.LABEL_REPEATED)
    if syntax == "proto2":
        add(message.nested_type.add(name="Part").field, "size", 1, "uint32")
        add(message.field, "part", 7, "group", type_name="Part")
        message.extension_range.add(start=100, end=200)
        add(file.extension, "extra", 100, "double", extendee="Test")
    return bytes(files.SerializeToString())


def _attrs(syntax: str, only: str = "") -> dict[str, Any]:
    return {"message_type": "a.b.Test", "descriptor_source": b"bytes://" + _descriptors(syntax, only)}


def _decode(o: Oracle, messages: Any, wanted: dict[str, str], **attrs: Any) -> list[Any]:
    given = array(messages, "string")
    return o.op("DecodeProtoV2", given, field_names=list(wanted), output_types=list(wanted.values()), **attrs)


def each_type(o: Oracle) -> None:
    for syntax in ("proto2", "proto3"):
        for kind, (dtypes, _) in TYPES.items():
            for dtype in dtypes:
                values = special(dtype)[: 3 if kind in ("string", "bytes") else None]
                rows = np.stack([values, values[::-1], values])
                sizes = array([[len(values), len(values), 2], [1, 1, len(values)], [0, 0, 0]], "int32")
                attrs = _attrs(syntax, kind)
                (messages,) = o.op("EncodeProto", sizes, [rows] * 3, field_names=KINDS[::-1], **attrs)
                _decode(o, messages, dict.fromkeys(KINDS, dtype), **attrs)
                if dtype == dtypes[0]:
                    _decode(o, messages, dict.fromkeys(KINDS, dtype), sanitize=True, **attrs)


def _wanted(syntax: str) -> dict[str, str]:
    wanted = {"name": "string", "inner": "string", "children": "string", "label": "string"}
    more = {"part": "string", "a.b.extra": "float64"} if syntax == "proto2" else {}
    return wanted | {"count": "int32", "colours": "int32"} | more


def wire_forms(o: Oracle) -> None:
    weight = b"\x15" + struct.pack("<f", 1.5)
    unordered = fields(9, "unknown") + fields(5, "", "last") + fields(1, weight + fields(1, 3), fields(1, 0) + weight)
    messages = [
        b"",
        unordered,
        fields(2, unordered, b"", fields(2, fields(3, 0))),
        fields(3, 1) + fields(4, "replaces it") + fields(6, 1, 7) + fields(6, b"\1\2\7"),
        fields(4, "") + fields(3, b"\1\2") + fields(5, 1),
        b"\x3b" + fields(1, 4) + b"\x3c" + varint(100 << 3 | 1) + struct.pack("<d", 0.25),
    ]
    for syntax in ("proto2", "proto3"):
        for sanitize in (False, True):
            attrs = _attrs(syntax) | {"sanitize": sanitize}
            _decode(o, np.reshape(array(messages, "string"), (2, 3)), _wanted(syntax), **attrs)
            for odd in (b"\x2a\5ab", b"\x18", fields(6, b"\x80"), fields(5, b"\xff"), fields(1, b""), fields(2, b"\7")):
                _decode(o, odd, _wanted(syntax), **attrs)
    part = array([[fields(1, 4), b""]], "string")
    o.op("EncodeProto", [[2, 1]], [part, part], field_names=["part", "inner"], **_attrs("proto2"))


def text_form(o: Oracle) -> None:
    good = [
        "",
        "name: 'a' \"b\\x41\"; inner { weights: [1, -2.5e3, inf] id: -0x10 weights: 3f } # A comment\ncount: 0",
        "children: [<label: ''>, {children {name: ''}}], colours: [ONE, MINUS, 1] colours: []",
    ]
    bad = ["count: 1 label: ''", "name: 'a' name: 'b'", "count: 3000000000", "count 1", "nothing: 1", "colours: 7"]
    for syntax in ("proto2", "proto3"):
        for text in (good, *bad, "colours: RED", "inner {}", "inner { id: 1", "Part { size: 1 } [a.b.extra]: 2"):
            _decode(o, text, _wanted(syntax), message_format="text", **_attrs(syntax))


def local_messages(o: Oracle) -> None:
    feature = "{ int64_list { value: [1, -2] } }"
    tensor = "dtype: DT_INT64 tensor_shape { dim { size: 2 name: 'x' } } int64_val: [3, 4] half_val: 5 string_val: 'a'"
    for name, text, wanted in (
        ("tensorflow.Example", f"features {{ feature {{ key: 'a' value {feature} }} }}", {"features": "string"}),
        ("tensorflow.Features", "feature { key: 'b' }", {"feature": "string"}),
        ("tensorflow.Feature", "float_list { value: 1 }", {"float_list": "string", "bytes_list": "string"}),
        ("tensorflow.FloatList", "value: [1, 2]", {"value": "float32"}),
        (
            "tensorflow.SequenceExample",
            f"feature_lists {{ feature_list {{ key: 'a' value {{ feature {feature} }} }} }}",
            {"context": "string", "feature_lists": "string"},
        ),
        ("tensorflow.TensorProto", tensor, {"dtype": "int32", "tensor_shape": "string", "int64_val": "int64"}),
        ("tensorflow.Summary", f"value {{ tag: 'a' tensor {{ {tensor} }} }}", {"value": "string"}),
        ("tensorflow.Summary.Value", "simple_value: 2.5", {"simple_value": "float32", "image": "string"}),
        ("google.protobuf.Duration", "seconds: 3", {"seconds": "int64", "nanos": "int32"}),
        ("google.protobuf.Any", "type_url: 'a/b' value: 'c'", {"type_url": "string", "value": "string"}),
    ):
        sizes, *values = _decode(o, [text], wanted, message_type=name, message_format="text")
        (messages,) = o.op("EncodeProto", sizes, values, field_names=list(wanted), message_type=name)
        _decode(o, messages, wanted, message_type=name)


def descriptors_in_a_file(o: Oracle) -> None:
    with o.graph(files={"types.pb": _descriptors("proto3")}) as g:
        message = g.input([fields(5, "a")])
        sizes, values = tf.io.decode_proto(message, "a.b.Test", ["name"], [tf.string], "types.pb")
        g.run(sizes, values, tf.io.encode_proto(sizes, values, ["name"], "a.b.Test", "types.pb"))


def refusals(o: Oracle) -> None:
    attrs = _attrs("proto3")
    _decode(o, np.zeros((0,), object), {"name": "string"}, **attrs)
    _decode(o, [b""], {}, **attrs)
    for wanted in ({"nothing": "string"}, {"count": "float32"}, {"colours": "int64"}):
        _decode(o, [b""], wanted, **attrs)
    _decode(o, [b""], {"name": "string"}, message_format="json", **attrs)
    _decode(o, [b""], {"name": "string"}, message_type="a.b.Test")
    _decode(o, [b""], {"name": "string"}, message_type="a.b.Test", descriptor_source=b"bytes://\7")
    counts = o.rand("int32", (2, 3))
    for sizes, values in (
        ([[4], [0]], counts),
        ([1, 1], counts),
        ([[1]], counts),
        ([1], counts[0, 0]),
        ([2], counts[0]),
    ):
        o.op("EncodeProto", sizes, [values], field_names=["count"], **attrs)
    o.op("EncodeProto", np.zeros((0, 1), np.int32), [counts[:0]], field_names=["count"], **attrs)
    o.op("EncodeProto", [[1], [1]], [counts], field_names=["name"], **attrs)
