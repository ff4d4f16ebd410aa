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

enum class OutputFormat { kJsonLines, kCsv, kTsv };

// The format that a file's name asks for, whether or not it goes on with ".gz". One that Plateau cannot write is an
// error.
OutputFormat FormatOfName(std::string_view path);

// Turns the results of runs into lines of text: one line for each row, or one for a run whose results have no rows. The
// signature and the request decide which form is used. Results that do not fit that form are an error.
class ResultWriter {
 public:
  // With `whole_outputs`, no output is taken to have rows, and each batch must be of one row. `kept` names the cells
  // that each row brings from the input.
  ResultWriter(OutputFormat format, const SignatureDef& signature, bool whole_outputs = false,
               std::vector<std::string> kept = {});

  // Appends to `text`, and returns the number of lines of results. The first line fixes the columns of CSV, and from
  // then on several threads may call this at once.
  int64_t Write(const Batch& batch, std::span<const Tensor> results, std::string& text);

 private:
  std::optional<int64_t> CountRows(const Batch& batch, std::span<const Tensor> results) const;
  void WriteJsonLine(std::span<const KeptCell> kept, std::span<const TensorPart> parts, std::string& text) const;
  void WriteCsvHeader(std::span<const TensorPart> parts, std::string& text);
  void WriteCsvLine(std::span<const KeptCell> kept, std::span<const TensorPart> parts, std::string& text) const;

  OutputFormat format_;
  std::vector<std::string> kept_;
  std::vector<TensorSpec> inputs_;
  std::vector<TensorSpec> outputs_;
  std::vector<std::string> json_keys_;  // Of the outputs, escaped once.
  // For CSV: how many columns each output's elements take. One whose size may vary has none, and is a list in a cell.
  std::optional<std::vector<int64_t>> widths_;
};

// Appends a line for a row that was not scored: its place, the reason, and its text.
void WriteBadRow(OutputFormat format, const BadRow& row, std::string_view place_unit, bool is_first, std::string& text);

}  // namespace plateau::core
