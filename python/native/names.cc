// Columns that may be misspelt.
#include "io/row_batcher.h"
#include "python/native/functions.h"

namespace plateau::python {

// Uses the batcher of `plateau run`, so that the command and the package apply the same rule.
Ref Resemblances(PyObject* columns, PyObject* keys) {
  std::vector<Field> fields;
  for (std::string& key : ReadTexts(keys)) fields.push_back(InputField(std::move(key), DType::kString, {}, false));
  const Schema schema("", std::move(fields));
  const ReadOptions options;
  RowBatcher batcher(schema, options, "row", [](const Batch&) {});
  Ref found = New(PyList_New, 0);
  for (const std::string& column : ReadTexts(columns)) {
    batcher.PassOver(column, [&](size_t field) {
      Append(found, Tuple(column, schema.fields()[field].name));
      return true;
    });
  }
  return found;
}

}  // namespace plateau::python
