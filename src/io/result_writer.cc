#include "io/result_writer.h"

#include <algorithm>

#include "io/element.h"
#include "io/local_number.h"
#include "io/text.h"

namespace plateau::core {
namespace {

constexpr int64_t kMaxCsvWidth = 1024;

void AppendCell(std::string_view cell, std::string& line) {
  if (!cell.empty() && cell.find_first_of(",;\"\r\n\t") == std::string_view::npos && TrimBlanks(cell) == cell) {
    line.append(cell).push_back(',');
    return;
  }
  line += '"';
  for (const char c : cell) line.append(c == '"' ? 2 : 1, c);
  line += "\",";
}

// A spreadsheet would run text that starts like a formula. An apostrophe makes it show the text.
void AppendTextCell(std::string_view text, std::string& line) {
  const std::string_view trimmed = TrimBlanks(text);
  const bool is_number =
      trimmed.find_first_not_of("+-.0123456789") == std::string_view::npos && PlainNumber(trimmed, DecimalMark::kPoint);
  const bool is_formula = (trimmed.find_first_of("=+-@") == 0 && !is_number) || text.find_first_of("\t\r") == 0;
  AppendCell(is_formula ? "'" + std::string(text) : text, line);
}

void AppendJsonCell(std::string_view key, const TensorPart& part, std::string& line) {
  std::string cell;
  JsonWriter json(cell);
  WriteJsonTensor(json, key, part);
  AppendCell(cell, line);
}

void EndLine(std::string& text) {
  if (text.ends_with(',')) text.pop_back();
  text += '\n';
}

// A tensor of a fixed number of rows can only be given whole, so it is written whole too.
void KeepOnlyFreeRows(std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) spec.has_rows &= spec.shape.rank() < 1 || spec.shape.dims()[0] <= 1;
}

}  // namespace

ResultWriter::ResultWriter(OutputFormat format, const SignatureDef& signature, bool whole_outputs)
    : format_(format), inputs_(signature.inputs), outputs_(signature.outputs) {
  KeepOnlyFreeRows(inputs_);
  KeepOnlyFreeRows(outputs_);
  for (TensorSpec& output : outputs_) output.has_rows &= !whole_outputs;
}

// Whole tensors have rows if each output does, and the inputs agree on how many.
std::optional<int64_t> ResultWriter::CountRows(const Batch& batch, std::span<const Tensor> results) const {
  if (batch.rows) return batch.is_stacked ? batch.rows : std::nullopt;
  if (results.empty() || !std::ranges::all_of(outputs_, &TensorSpec::has_rows) ||
      std::ranges::count(results, 0, &Tensor::rank) > 0) {
    return std::nullopt;
  }
  std::optional<int64_t> rows;
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    const Tensor& input = batch.inputs[i];
    if (!input.has_value() || input.rank() == 0) continue;
    if (!inputs_[i].has_rows || (rows && *rows != input.dim(0))) return std::nullopt;
    rows = input.dim(0);
  }
  return rows;
}

int64_t ResultWriter::Write(const Batch& batch, std::span<const Tensor> results, std::string& text) {
  const std::optional<int64_t> rows = CountRows(batch, results);
  std::vector<bool> is_split(results.size());
  for (size_t i = 0; rows && i < results.size(); ++i) {
    is_split[i] = outputs_[i].has_rows && results[i].rank() > 0;
    if (is_split[i] ? results[i].dim(0) == *rows : *rows == 1) continue;
    throw FailedPrecondition(
        "output {} is {} for {} row{}, so its first axis does not count rows; use --whole-outputs to run one row at a "
        "time and write each output whole",
        Excerpt(outputs_[i].key), results[i], *rows, *rows == 1 ? "" : "s");
  }
  std::vector<TensorPart> parts(results.size());
  for (int64_t row = 0; row < rows.value_or(1); ++row) {
    for (size_t i = 0; i < results.size(); ++i)
      parts[i] = is_split[i] ? TensorPart::Row(results[i], row) : TensorPart::Whole(results[i]);
    if (format_ == OutputFormat::kJsonLines) {
      WriteJsonLine(parts, text);
    } else {
      if (!widths_) WriteCsvHeader(parts, text);
      WriteCsvLine(parts, text);
    }
  }
  return rows.value_or(1);
}

void ResultWriter::WriteJsonLine(std::span<const TensorPart> parts, std::string& text) const {
  JsonWriter json(text);
  json.BeginObject();
  for (size_t i = 0; i < parts.size(); ++i) WriteJsonTensor(json.Key(outputs_[i].key), outputs_[i].key, parts[i]);
  json.EndObject();
  text += '\n';
}

void ResultWriter::WriteCsvHeader(std::span<const TensorPart> parts, std::string& text) {
  widths_.emplace();
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::span<const int64_t> dims = parts[i].dims, declared = outputs_[i].shape.dims();
    const bool is_declared = declared.size() >= dims.size() && std::ranges::equal(dims, declared.last(dims.size()));
    const int64_t size = Shape(dims).size();
    const int64_t width = widths_->emplace_back(is_declared && size <= kMaxCsvWidth ? size : 0);
    if (width <= 1) AppendTextCell(outputs_[i].key, text);
    for (int64_t j = 0; width > 1 && j < width; ++j) AppendTextCell(fmt::format("{}_{}", outputs_[i].key, j), text);
  }
  EndLine(text);
}

void ResultWriter::WriteCsvLine(std::span<const TensorPart> parts, std::string& text) const {
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& [tensor, first, dims] = parts[i];
    const std::string& key = outputs_[i].key;
    const int64_t width = (*widths_)[i];
    if (width != Shape(dims).size() && width > 1) {
      throw FailedPrecondition("output {} had {} values a row, and now has {}; use --format jsonl", Excerpt(key), width,
                               Shape(dims).size());
    }
    if (width == 0 || width != Shape(dims).size()) {
      AppendJsonCell(key, parts[i], text);
      continue;
    }
    for (int64_t index = first; index < first + width; ++index) {
      if (tensor->dtype() != DType::kString) {
        AppendCell(ElementText(*tensor, index), text);
      } else if (const std::string_view value = tensor->Values<String>()[index]; IsUtf8(value)) {
        AppendTextCell(value, text);
      } else {
        AppendJsonCell(key, {tensor, index, {}}, text);
      }
    }
  }
  EndLine(text);
}

}  // namespace plateau::core
