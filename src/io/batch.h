// Requests as they come out of a file or a body: the inputs of one run at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/local_number.h"
#include "tensor/tensor.h"

namespace plateau::core {

// A value of the input that goes beside the results.
struct KeptCell {
  std::string text;
  bool is_json = false;
};

struct BadRow {
  int64_t place;
  std::string reason;
  std::string text;
};

struct Batch {
  // A run of `row` alone.
  Batch Row(int64_t row) const;
  // For messages: "line 7", "rows 1 to 256", or nothing if it did not come from a file.
  std::string Where() const;

  // One for each input of the signature. One without a value is left to the graph.
  std::vector<Tensor> inputs;
  // How many rows were stacked, which is 0 if there are only bad ones. Nothing when the caller gave whole tensors.
  std::optional<int64_t> rows;
  // False for one row that gave its tensors whole, so that their first axis is not the batch's.
  bool is_stacked = true;
  // Where each row starts, or where the whole tensors do.
  std::vector<int64_t> places;
  std::string_view place_unit = "line";
  std::vector<KeptCell> kept;  // Row by row.
  // Only where bad rows are skipped: each row as the file has it, and the rows among them that could not be read.
  std::vector<std::string> texts;
  std::vector<BadRow> bad_rows;
};

// Most of these are flags of `plateau run`, which docs/cli.md explains.
struct ReadOptions {
  enum class Blanks { kUndecided, kKeep, kTrim };

  int64_t batch_size = 256;
  size_t batch_bytes = size_t{16} << 20;  // A batch also ends when it holds this much.
  // As TensorFlow Serving reads a body: it is one request and one batch, and names, shapes and text stand as they are.
  bool as_served = false;
  bool skips_bad_rows = false, missing_as_nan = false, by_position = false, verbatim = false;
  char delimiter = 0, list_delimiter = 0;
  DecimalMark decimal_mark = DecimalMark::kUnknown;
  Blanks blanks = Blanks::kUndecided;
  int64_t skipped_lines = 0;
  std::vector<std::string> kept, ignored;
  Account account = {Budget::Process(), Use::kCallerTensors};
  // Told of what is passed over, such as a column that nothing reads.
  std::function<void(const std::string&)> note = [](const std::string&) {};
};

}  // namespace plateau::core
