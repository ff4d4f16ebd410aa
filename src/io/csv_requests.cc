#include "io/csv_requests.h"

#include <algorithm>

#include "base/text.h"
#include "io/csv_header.h"
#include "io/csv_numbers.h"
#include "io/row_batcher.h"
#include "io/tensor_json.h"
#include "io/text.h"

namespace plateau::core {
namespace {

class CsvRequests final : public BatchReader {
 public:
  CsvRequests(TextSource& text, const Schema& schema, const ReadOptions& options)
      : text_(text),
        schema_(schema),
        options_(options),
        header_(ReadCsvHeader(text, schema, options)),
        width_(header_.names.FilledSize()),
        rows_(schema, options, "line"),
        numbers_(text, record_, header_, schema, options) {
    for (const Field& field : schema.fields()) is_single_.push_back(field.HasOneElement());
  }

  std::optional<Batch> Next() override {
    return rows_.Gather([this] { return ReadRow(); });
  }

 private:
  using Step = RowBatcher::Step;

  Step ReadRow() {
    do {
      if ((rows_.has_rows() && text_.Stalled()) || !header_.ReadRow(text_, record_)) return Step::kBreak;
      if (width_ == 1 && first_blank_line_ == 0 && IsBlank()) first_blank_line_ = record_.line();
    } while (IsBlank() || RepeatsHeader());
    if (width_ == 1) NoteWhatOneColumnLeavesOpen();
    CheckWidth();
    CheckForShift();
    NoteWhatIsPassedOver();
    rows_.BeginRow(record_.line());
    size_t column = 0;
    try {
      for (size_t field = 0; field < header_.columns.size(); ++field) ReadField(field, column);
    } catch (Error& error) {
      error.Prepend(fmt::format("line {}, column {}", record_.line(), column + 1));
      throw;
    }
    return Step::kRow;
  }

  // In a file of one column, "" is the only way to write an empty string.
  bool IsBlank() const { return record_.FilledSize() == 0 && !(width_ == 1 && record_.quoted(0)); }

  // As in files that were joined end to end.
  bool RepeatsHeader() const {
    if (width_ == 1) return record_.FilledSize() == 1 && NamesTheOnlyColumn(record_[0]) && !header_.is_one_text_column;
    bool same = record_.size() == header_.names.size();
    for (size_t column = 0; same && column < width_; ++column) same = record_[column] == header_.names[column];
    return same;
  }

  bool NamesTheOnlyColumn(std::string_view cell) const {
    const std::string_view name = header_.names[0];
    return cell.size() == name.size() && AsciiLower(cell) == AsciiLower(name);
  }

  // A title such as "Text" is taken for the header, which leaves the real one, "id;text", as the first row.
  bool LooksLikeAHeader() const {
    if (cell_count_ > 0) return NamesTheOnlyColumn(record_[0]);
    return std::ranges::any_of(CsvHeader::kDelimiters, [&](char delimiter) {
      return std::ranges::any_of(SplitText(record_[0], delimiter),
                                 [&](std::string_view piece) { return NamesTheOnlyColumn(piece); });
    });
  }

  // Here a missing value looks like an empty line, and a second header like a value.
  void NoteWhatOneColumnLeavesOpen() {
    if (first_blank_line_ > 0 && !std::exchange(noted_empty_line_, true)) {
      options_.note(fmt::format("line {}, column 1: an empty line gives no result, here and later; is a value missing?",
                                first_blank_line_));
    }
    if (LooksLikeAHeader() && !std::exchange(noted_second_header_, true)) {
      options_.note(fmt::format("line {}, column 1: {} is read as a value, here and later, but looks like the header",
                                record_.line(), Excerpt(record_[0])));
    }
  }

  void CheckWidth() const {
    if (record_.size() < width_) {
      throw InvalidArgument("line {}, column {}: the row ends here, but the header has {} columns", record_.line(),
                            record_.size() + 1, width_);
    }
    if (record_.FilledSize() > header_.names.size()) {
      throw InvalidArgument(
          "line {}, column {}: the row has more cells than the header; a value that contains {} needs "
          "double quotes around it",
          record_.line(), header_.names.size() + 1, Excerpt({&header_.delimiter, 1}));
    }
  }

  // A delimiter too many moves the cells after it. If the last one is empty, only the count of cells shows that.
  void CheckForShift() {
    const bool is_first = cell_count_ == 0;
    if (is_first) cell_count_ = record_.size();
    if ((!is_first && record_.size() == cell_count_) || std::max(record_.size(), cell_count_) <= header_.names.size())
      return;
    for (size_t field = 0; field < header_.columns.size(); ++field) {
      const bool needs_value = schema_.fields()[field].required && schema_.fields()[field].dtype != DType::kString;
      if (needs_value && std::ranges::count(header_.columns[field], width_ - 1) > 0) return;
    }
    if (is_first) {
      // Some programs end every row with a delimiter.
      return options_.note(
          fmt::format("line {}, column {}: the row has {} cells, and the header has {}; have they moved?",
                      record_.line(), header_.names.size() + 1, record_.size(), header_.names.size()));
    }
    throw InvalidArgument(
        "line {}, column {}: the row has {} cells, and the first has {}; a value that contains {} needs double quotes "
        "around it",
        record_.line(), std::min(record_.size(), cell_count_) + 1, record_.size(), cell_count_,
        Excerpt({&header_.delimiter, 1}));
  }

  // Both are valid CSV, and both are more often a slip.
  void NoteWhatIsPassedOver() {
    if (const size_t filled = record_.FilledSize(); filled > width_ && !std::exchange(noted_nameless_, true)) {
      options_.note(fmt::format("line {}, column {}: {} has no header and is not read; have the cells moved?",
                                record_.line(), filled, Excerpt(record_[filled - 1])));
    }
    if (noted_rows_in_cell_ || width_ == 1) return;
    for (size_t column = 0; column < record_.size(); ++column) {
      const std::string_view cell = record_[column];
      if (!record_.quoted(column) || cell.find_first_of("\r\n") == cell.npos ||
          std::ranges::count(cell, header_.delimiter) < width_ - 1)
        continue;
      options_.note(
          fmt::format("line {}, column {}: {} is read as one cell, but looks like rows; is a quote left open?",
                      record_.line(), column + 1, Excerpt(cell)));
      noted_rows_in_cell_ = true;
      return;
    }
  }

  // Leaves `column` at the cell that an error is about.
  void ReadField(size_t index, size_t& column) {
    const std::vector<size_t>& columns = header_.columns[index];
    if (columns.empty()) return;
    const Field& field = schema_.fields()[index];
    const auto is_empty = [&](size_t c) { return TrimBlanks(record_[c]).empty(); };
    if (!field.required && std::ranges::all_of(columns, is_empty)) return;

    ValueList& values = rows_.Values(index);
    Shape shape = columns.size() == 1 ? Shape() : Shape{std::ssize(columns)};
    try {
      for (const size_t next : columns) {
        column = next;
        const std::string_view cell = TrimBlanks(record_[column]);
        const bool is_text = field.dtype == DType::kString;
        if (columns.size() == 1 && (is_text ? !is_single_[index] && LooksLikeTextList(cell) : cell.starts_with('['))) {
          shape = ReadList(cell, values);
        } else if (is_text) {
          AppendString(column, values);
        } else {
          numbers_.Append(index, cell, values);
        }
      }
    } catch (Error& error) {
      error.Prepend(field.subject);
      throw;
    }
    column = columns[0];
    rows_.SetShape(index, shape);
  }

  // Text such as "[urgent] call me" is not a list.
  static bool LooksLikeTextList(std::string_view cell) {
    const size_t first = cell.find_first_not_of("[ ");
    return cell.starts_with('[') && cell.ends_with(']') && std::string_view("\"'{]").find(cell[first]) != cell.npos;
  }

  static Shape ReadList(std::string_view cell, ValueList& values) {
    try {
      TextSource text(cell);
      JsonReader json(text);
      const Shape shape = ReadJsonTensor(json, "element", values);
      if (json.Peek() != JsonKind::kEnd) throw InvalidArgument("{}: text follows the list", json.position());
      return shape;
    } catch (Error& error) {
      error.Prepend(fmt::format("in the JSON list {}", Excerpt(cell)));
      throw;
    }
  }

  void AppendString(size_t column, ValueList& values) {
    std::string_view cell = record_[column];
    if (!IsUtf8(cell)) throw InvalidArgument("{} is not UTF-8; save the file as CSV in UTF-8", Excerpt(cell));
    if (!record_.quoted(column) && TrimBlanks(cell).size() != cell.size()) {
      if (header_.padded) {
        cell = TrimBlanks(cell);
      } else if (!std::exchange(noted_blanks_, true)) {
        options_.note(fmt::format("line {}, column {}: the model gets {} with its blanks, here and in any later cell",
                                  record_.line(), column + 1, Excerpt(cell)));
      }
    }
    values.AppendText(cell);
  }

  TextSource& text_;
  const Schema& schema_;
  const ReadOptions& options_;
  const CsvHeader header_;
  const size_t width_;
  std::vector<bool> is_single_;  // For each field, whether a row holds one element of it.
  RowBatcher rows_;
  CsvRecord record_;
  CsvNumbers numbers_;
  size_t cell_count_ = 0;  // Of the first row.
  int64_t first_blank_line_ = 0;
  bool noted_blanks_ = false;
  bool noted_empty_line_ = false;
  bool noted_second_header_ = false;
  bool noted_nameless_ = false;
  bool noted_rows_in_cell_ = false;
};

}  // namespace

std::unique_ptr<BatchReader> ReadCsvRequests(TextSource& text, const Schema& schema, const ReadOptions& options) {
  return std::make_unique<CsvRequests>(text, schema, options);
}

}  // namespace plateau::core
