// Columns as serialised tf.Examples.
#include "io/example_features.h"
#include "python/native/functions.h"
#include "python/native/inputs.h"

namespace plateau::python {
namespace {

struct Column {
  std::string name;
  DType dtype;
  std::vector<Ref> cells;
};

Column ReadColumn(PyObject* feature) {
  const std::vector<Ref> parts = ReadItems(feature);
  return {ReadText(parts.at(0).get()), DTypeFromName(ReadText(parts.at(1).get())).value(),
          ReadItems(parts.at(2).get())};
}

}  // namespace

Ref SerializeExamples(PyObject* features, PyObject* rows) {
  std::vector<Column> columns;
  for (const Ref& feature : ReadItems(features)) columns.push_back(ReadColumn(feature.get()));
  ExampleWriter writer(InputAccount());
  Ref examples = New(PyList_New, 0);
  for (int64_t row = 0, count = ReadInteger(rows); row < count; ++row) {
    for (const Column& column : columns) {
      PyObject* cell = column.cells.at(row).get();
      if (cell == Py_None) continue;
      ValueList values(InputAccount(), column.dtype);
      Blame([&] { return fmt::format("feature '{}'", column.name); }, [&] { AppendElements(cell, values); });
      writer.Add(column.name, values);
    }
    ValueList example(InputAccount(), DType::kString);
    writer.Finish(example);
    const std::string_view bytes = example.StringAt(0);
    Append(examples, New(PyBytes_FromStringAndSize, bytes.data(), std::ssize(bytes)));
  }
  return examples;
}

}  // namespace plateau::python
