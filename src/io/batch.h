// Requests as they come out of a file: the inputs of one run at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/local_number.h"
#include "tensor/tensor.h"

namespace plateau::core {

struct Batch {
  // A run of `row` alone.
  Batch Row(int64_t row) const;
  // For messages: "line 7", "rows 1 to 256", or nothing if it did not come from a file.
  std::string Where() const;

  // One for each input of the signature. One without a value is left to the graph.
  std::vector<Tensor> inputs;
  // How many rows were stacked. Nothing when the caller gave whole tensors.
  std::optional<int64_t> rows;
  // False for one row that gave its tensors whole, so that their first axis is not the batch's.
  bool is_stacked = true;
  // Where each row starts, or where the whole tensors do.
  std::vector<int64_t> places;
  std::string_view place_unit = "line";
};

struct ReadOptions {
  int64_t batch_size = 256;
  size_t batch_bytes = size_t{16} << 20;  // A batch also ends when it holds this much.
  DecimalMark decimal_mark = DecimalMark::kUnknown;
  Account account = {Budget::Process(), Use::kCallerTensors};
  // Told of what is allowed but may be a mistake, such as a column that nothing reads.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // Nothing at the end. An error says where in the file it is.
  virtual std::optional<Batch> Next() = 0;
};

}  // namespace plateau::core
