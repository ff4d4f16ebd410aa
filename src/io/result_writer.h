#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "graph/signature_def.h"
#include "io/batch.h"
#include "io/tensor_json.h"

namespace plateau::core {

enum class OutputFormat { kJsonLines, kCsv };

// Turns the results of runs into lines of text: one for each row, or one for a run whose results have no rows. Which it
// is follows from the signature and the request. Results that contradict them are an error, and never another form.
class ResultWriter {
 public:
  // With `whole_outputs`, no output is taken to have rows, and each batch must be of one row.
  ResultWriter(OutputFormat format, const SignatureDef& signature, bool whole_outputs = false);

  // Appends to `text`, and returns the number of lines of results.
  int64_t Write(const Batch& batch, std::span<const Tensor> results, std::string& text);

 private:
  std::optional<int64_t> CountRows(const Batch& batch, std::span<const Tensor> results) const;
  void WriteJsonLine(std::span<const TensorPart> parts, std::string& text) const;
  void WriteCsvHeader(std::span<const TensorPart> parts, std::string& text);
  void WriteCsvLine(std::span<const TensorPart> parts, std::string& text) const;

  OutputFormat format_;
  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  // For CSV: how many columns each output's elements take. One whose size may vary has none, and is a list in a cell.
  std::optional<std::vector<int64_t>> widths_;
};

}  // namespace plateau::core
