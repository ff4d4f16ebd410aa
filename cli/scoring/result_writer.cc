#include "cli/scoring/result_writer.h"

#include <csv.h>

#include <algorithm>
#include <filesystem>

#include "io/element.h"
#include "io/local_number.h"
#include "io/text.h"

namespace plateau::core {
namespace {

constexpr int64_t kMaxCsvWidth = 1024;

class CsvLine {
 public:
  CsvLine(OutputFormat format, std::string& text)
      : delimiter_(format == OutputFormat::kTsv ? '\t' : ','), text_(text) {}

  void AddPlain(std::string_view cell) { text_.append(cell).push_back(delimiter_); }

  void Add(std::string_view cell) {
    if (!cell.empty() && cell.find_first_of(",;\"\r\n\t") == std::string_view::npos && TrimBlanks(cell) == cell)
      return AddPlain(cell);
    const size_t start = text_.size(), size = csv_write(nullptr, 0, cell.empty() ? "" : cell.data(), cell.size());
    text_.resize(start + size + 1, delimiter_);
    csv_write(&text_[start], size, cell.empty() ? "" : cell.data(), cell.size());
  }

  // A spreadsheet would run text that starts like a formula. An apostrophe makes it show the text.
  void AddText(std::string_view text) {
    const std::string_view trimmed = TrimBlanks(text);
    const bool is_number = trimmed.find_first_not_of("+-.0123456789") == std::string_view::npos &&
                           PlainNumber(trimmed, DecimalMark::kPoint);
    const bool is_formula = (trimmed.find_first_of("=+-@") == 0 && !is_number) || text.find_first_of("\t\r") == 0;
    Add(is_formula ? "'" + std::string(text) : text);
  }

  void AddJson(std::string_view key, const TensorPart& part) {
    std::string cell;
    JsonWriter json(cell);
    WriteJsonTensor(json, key, part);
    Add(cell);
  }

  void End() {
    if (text_.ends_with(delimiter_)) text_.pop_back();
    text_ += '\n';
  }

 private:
  const char delimiter_;
  std::string& text_;
};

// A tensor whose first dimension is fixed at more than 1 cannot be split into rows, so it is marked as having none.
void KeepOnlyFreeRows(std::vector<TensorSpec>& specs) {
  for (TensorSpec& spec : specs) spec.has_rows &= spec.shape.rank() < 1 || spec.shape.dims()[0] <= 1;
}

}  // namespace

OutputFormat FormatOfName(std::string_view path) {
  constexpr std::string_view kOthers[] = {
      ".7z",        ".arrow",  ".avro", ".br",   ".bz2", ".db",  ".duckdb", ".feather", ".h5",   ".hdf5",
      ".html",      ".ipc",    ".lz4",  ".mat",  ".npy", ".npz", ".ods",    ".orc",     ".parq", ".parquet",
      ".pb",        ".pickle", ".pkl",  ".pq",   ".pt",  ".rds", ".snappy", ".sqlite",  ".tar",  ".tfrecord",
      ".tfrecords", ".tgz",    ".xls",  ".xlsx", ".xml", ".xz",  ".zip",    ".zst"};
  std::filesystem::path name = AsciiLower(path);
  if (name.extension() == ".gz") name.replace_extension();
  const std::string ending = name.extension();
  if (std::ranges::count(kOthers, ending) > 0) {
    const bool is_parquet = ending.starts_with(".parq") || ending == ".pq";
    throw InvalidArgument(
        "{}: `plateau run` does not write {} files; name it .csv, .tsv or .jsonl, which may go on with .gz{}",
        Visible(path), ending,
        is_parquet ? ". From Parquet to Parquet, use `python -m plateau_runtime score MODEL IN OUT`" : "");
  }
  return ending == ".csv" ? OutputFormat::kCsv : ending == ".tsv" ? OutputFormat::kTsv : OutputFormat::kJsonLines;
}

ResultWriter::ResultWriter(OutputFormat format, const SignatureDef& signature, bool whole_outputs,
                           std::vector<std::string> kept)
    : format_(format), kept_(std::move(kept)), inputs_(signature.inputs), outputs_(signature.outputs) {
  for (const std::string& name : kept_) {
    const auto has_column = [&](const TensorSpec& output) {
      const std::optional<Shape> row =
          output.shape.rank() > 1 ? PartialShape(output.shape.dims().subspan(1)).ToShape() : std::nullopt;
      const bool is_split = format != OutputFormat::kJsonLines && row && row->size() > 1;
      return name == output.key || (is_split && name.starts_with(output.key + "_") &&
                                    name.find_first_not_of("0123456789", output.key.size() + 1) == name.npos);
    };
    if (std::ranges::any_of(outputs_, has_column) || std::ranges::count(kept_, name) > 1)
      throw InvalidArgument("--keep: the results have a column {} already", Excerpt(name));
  }
  KeepOnlyFreeRows(inputs_);
  KeepOnlyFreeRows(outputs_);
  for (TensorSpec& output : outputs_) {
    output.has_rows &= !whole_outputs;
    JsonWriter(json_keys_.emplace_back()).Value(output.key);
  }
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
    const auto kept = std::span(batch.kept).subspan(row * kept_.size(), kept_.size());
    if (format_ == OutputFormat::kJsonLines) {
      WriteJsonLine(kept, parts, text);
    } else {
      if (!widths_) WriteCsvHeader(parts, text);
      WriteCsvLine(kept, parts, text);
    }
  }
  return rows.value_or(1);
}

void ResultWriter::WriteJsonLine(std::span<const KeptCell> kept, std::span<const TensorPart> parts,
                                 std::string& text) const {
  JsonWriter json(text);
  json.BeginObject();
  for (size_t i = 0; i < kept.size(); ++i) {
    std::string cell = kept[i].text;
    json.Key(kept_[i]);
    if (kept[i].is_json) {
      std::erase_if(cell, [](char c) { return c == '\n' || c == '\r'; });
      json.Raw(cell);
    } else {
      IsUtf8(cell) ? json.Value(cell) : json.BeginObject().Key("b64").Base64(cell).EndObject();
    }
  }
  for (size_t i = 0; i < parts.size(); ++i) WriteJsonTensor(json.Raw(json_keys_[i]), outputs_[i].key, parts[i]);
  json.EndObject();
  text += '\n';
}

void ResultWriter::WriteCsvHeader(std::span<const TensorPart> parts, std::string& text) {
  widths_.emplace();
  CsvLine line(format_, text);
  for (const std::string& name : kept_) line.Add(name);
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::span<const int64_t> dims = parts[i].dims, declared = outputs_[i].shape.dims();
    const bool is_declared = declared.size() >= dims.size() && std::ranges::equal(dims, declared.last(dims.size()));
    const int64_t size = Shape(dims).size();
    const int64_t width = widths_->emplace_back(is_declared && size <= kMaxCsvWidth ? size : 0);
    if (width <= 1) line.AddText(outputs_[i].key);
    for (int64_t j = 0; width > 1 && j < width; ++j) line.AddText(fmt::format("{}_{}", outputs_[i].key, j));
  }
  line.End();
}

void ResultWriter::WriteCsvLine(std::span<const KeptCell> kept, std::span<const TensorPart> parts,
                                std::string& text) const {
  CsvLine line(format_, text);
  for (const KeptCell& cell : kept) line.Add(cell.is_json && cell.text == "null" ? "" : cell.text);
  for (size_t i = 0; i < parts.size(); ++i) {
    const auto& [tensor, first, dims] = parts[i];
    const std::string& key = outputs_[i].key;
    const int64_t width = (*widths_)[i];
    if (width != Shape(dims).size() && width > 1) {
      throw FailedPrecondition("output {} had {} values a row, and now has {}; use --format jsonl", Excerpt(key), width,
                               Shape(dims).size());
    }
    if (width == 0 || width != Shape(dims).size()) {
      line.AddJson(key, parts[i]);
      continue;
    }
    for (int64_t index = first; index < first + width; ++index) {
      if (tensor->dtype() != DType::kString) {
        line.AddPlain(ElementText(*tensor, index));
      } else if (const std::string_view value = tensor->Values<String>()[index]; IsUtf8(value)) {
        line.AddText(value);
      } else {
        line.AddJson(key, {tensor, index, {}});
      }
    }
  }
  line.End();
}

void WriteBadRow(OutputFormat format, const BadRow& row, std::string_view place_unit, bool is_first,
                 std::string& text) {
  if (format == OutputFormat::kJsonLines) {
    JsonWriter(text)
        .BeginObject()
        .Field(place_unit, row.place)
        .Field("reason", row.reason)
        .Field("text", row.text)
        .EndObject();
    text += '\n';
    return;
  }
  CsvLine line(format, text);
  if (is_first) {
    for (const std::string_view name : {place_unit, std::string_view("reason"), std::string_view("text")})
      line.AddPlain(name);
    line.End();
  }
  line.AddPlain(std::to_string(row.place));
  line.Add(row.reason);
  line.Add(row.text);
  line.End();
}

}  // namespace plateau::core
