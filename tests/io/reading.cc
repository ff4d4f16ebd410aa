#include "tests/io/reading.h"

#include <zlib.h>

#include "format/file.h"
#include "io/files/request_file.h"
#include "io/tensor_json.h"
#include "tests/support/working_folder.h"

namespace plateau::core {

Field Input(const std::string& name, DType dtype, const std::vector<int64_t>& dims, bool required) {
  return InputField(name, dtype, PartialShape(dims), required);
}

Schema ProductSchema() {
  return {
      "serving_default",
      {Input("id", DType::kInt64, {-1}), Input("name", DType::kString, {-1}), Input("price", DType::kFloat32, {-1})}};
}

Reading Read(std::string_view content, const Schema& schema, ReadOptions options, const std::string& encoding) {
  const WorkingFolder folder;
  folder.Write("requests", content);
  Reading reading;
  options.note = [&](const std::string& note) { reading.notes += note + "\n"; };
  const auto take = [&](const Batch& batch) {
    for (const KeptCell& cell : batch.kept)
      reading.kept += fmt::format(fmt::runtime(cell.is_json ? "{} " : "'{}' "), cell.text);
    for (const BadRow& row : batch.bad_rows) reading.bad_rows += fmt::format("{}:{}\n", row.place, row.text);
    if (batch.rows == 0) return true;
    if (!reading.batches.empty()) reading.batches += '\n';
    for (const Tensor& input : batch.inputs) {
      if (&input != batch.inputs.data()) reading.batches += ' ';
      JsonWriter json(reading.batches);
      input.has_value() ? WriteJsonTensor(json, "", TensorPart::Whole(input)) : void(json.Raw("-"));
    }
    return true;
  };
  RequestFile("requests", InputFormat::kDetect, encoding).Read(schema, options, take, [] {});
  return reading;
}

std::string Gzip(std::string_view bytes) {
  const WorkingFolder folder;
  gzFile out = gzopen("packed", "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), out);
  gzclose(out);
  const File file("packed");
  return file.Head(file.size());
}

}  // namespace plateau::core
