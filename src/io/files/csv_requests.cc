#include <algorithm>
#include <ranges>

#include "base/float8.h"
#include "base/text.h"
#include "io/files/csv_cells.h"
#include "io/files/readers.h"
#include "io/text.h"

namespace plateau::core {
namespace {

class CsvRequests {
 public:
  CsvRequests(ByteStream& text, RowBatcher& rows) : text_(text), rows_(rows) {
    for (size_t i = 0; i < header_.columns.size(); ++i) {
      const Field& field = schema_.fields()[i];
      const bool is_number = field.dtype != DType::kString;
      const bool needs_value = field.required && is_number && !(options_.missing_as_nan && IsAnyFloat(field.dtype));
      for (const size_t column : header_.columns[i]) {
        read_columns_.push_back(column);
        reads_numbers_ |= is_number;
        needs_values_ |= needs_value;
        last_needs_value_ |= needs_value && column + 1 == header_.width;
      }
    }
  }

  void Read() {
    for (size_t size = 0;; text_.Consume(size), line_ += record_.lines()) {
      text_.SkipByteOrderMark();
      try {
        size = record_.Read(text_, 0, header_.dialect);
      } catch (Error& error) {
        if (error.code() == Code::kResourceExhausted) error.Prepend(fmt::format("line {}", line_));
        throw;
      }
      if (size == 0) return;
      if (record_.fault().empty() && (IsPassedOverAsEmpty() || IsSecondHeader())) continue;
      for (; first_empty_line_ < end_of_empty_lines_; ++first_empty_line_) {
        rows_.Reject(first_empty_line_, "",
                     InvalidArgument("line {}: the row is empty, and may stand for missing values; delete it, or {}",
                                     first_empty_line_,
                                     needs_values_ && options_.missing_as_nan ? "list it with --bad-rows"
                                     : reads_numbers_                         ? "read it as a row with --missing-as-nan"
                                                                              : "read it as a row with --verbatim"));
      }
      std::string text(text_.Peek(options_.skips_bad_rows ? size : 0));
      text.resize(text.find_last_not_of("\r\n") + 1);
      rows_.AddRow(line_, text, [this] { ReadRow(); });
      has_rows_ = true;
    }
  }

 private:
  Error Fault(size_t column, std::string_view message) const {
    return InvalidArgument("line {}, column {}: {}", line_, column + 1, message);
  }

  // Whether to skip the row because it is empty. If it could be a row of missing values, skipping it would shift all
  // later results, so it is remembered and becomes an error if another row follows.
  bool IsPassedOverAsEmpty() {
    if (record_.FilledSize() > 0 || (header_.width == 1 && record_.quoted(0))) return false;
    // A spreadsheet's empty row cannot be a request, unless a flag says that the file lacks values.
    const bool has_gaps = options_.missing_as_nan || options_.skips_bad_rows;
    if (header_.width > 1 && ((needs_values_ && !has_gaps) || record_.size() < header_.width)) return true;
    if (!(header_.width > 1 && needs_values_) && (options_.verbatim || options_.missing_as_nan)) return false;
    if (first_empty_line_ == end_of_empty_lines_) first_empty_line_ = end_of_empty_lines_ = line_;
    ++end_of_empty_lines_;
    return true;
  }

  // Whether the row repeats the header, as in files that were concatenated. A header with its columns in another order
  // is an error, because every later row would be misread.
  bool IsSecondHeader() const {
    if (options_.verbatim && !reads_numbers_) return false;
    const auto is_in_place = [&](size_t column) { return IsSameName(record_[column], header_.names[column]); };
    const auto is_anywhere = [&](size_t column) {
      return std::ranges::any_of(std::views::iota(size_t{0}, record_.size()),
                                 [&](size_t other) { return IsSameName(record_[other], header_.names[column]); });
    };
    const auto all = std::views::iota(size_t{0}, header_.width);
    if (header_.width == 1 && !reads_numbers_ && (is_in_place(0) || (!has_rows_ && HoldsTheNameAmongOthers())))
      throw Fault(0, fmt::format("{} may be a header or a value; delete a second header, skip a title with "
                                 "--skip-lines, or read it as a value with --verbatim",
                                 Excerpt(record_[0])));
    // A single text cell may equal its column's name by chance, so in that case all the columns must match.
    if (options_.by_position || (read_columns_.size() == 1 && !reads_numbers_)
            ? !std::ranges::all_of(all, is_anywhere)
            : !std::ranges::all_of(read_columns_, is_anywhere))
      return false;
    if (options_.by_position && IsValue(header_.names.back())) return false;
    if (std::ranges::all_of(read_columns_, is_in_place)) return true;
    throw Fault(0, "this is a second header, with its columns in another order; score each file on its own");
  }

  // Detects that a title such as "Text" was mistaken for the header, and that this row, such as "id;text", is the real
  // one.
  bool HoldsTheNameAmongOthers() const {
    return std::ranges::any_of(CsvHeader::kDelimiters, [&](char delimiter) {
      return std::ranges::any_of(SplitText(record_[0], delimiter),
                                 [&](std::string_view piece) { return IsSameName(piece, header_.names[0]); });
    });
  }

  void ReadRow() {
    if (!record_.fault().empty()) throw Fault(record_.size(), record_.fault());
    CheckWidth();
    for (size_t column = 0; record_.lines() > 1 && !options_.verbatim && column < header_.width; ++column) {
      if (SwallowsRows(column))
        throw Fault(column, fmt::format("{} may be one cell, or rows between two stray quotes; mend the quotes, or "
                                        "read it as one cell with --verbatim",
                                        Excerpt(record_[column])));
    }
    for (size_t field = 0; field < header_.columns.size(); ++field) ReadField(field);
    for (const size_t column : header_.kept_columns) rows_.Keep(record_[column], /*is_json=*/false);
  }

  // An extra delimiter shifts the cells after it. If the row's last cell is empty, only the number of cells reveals
  // that.
  void CheckWidth() const {
    const size_t size = std::max<size_t>(record_.size(), 1), filled = record_.FilledSize();
    if (size < header_.width)
      throw Fault(size, fmt::format("the row ends here, but the header has {} columns", header_.width));
    if (filled <= header_.width &&
        (size == header_.names.size() || last_needs_value_ || filled == 0 || options_.verbatim))
      return;
    throw Fault(std::max(header_.width, filled - 1),
                fmt::format("the row has {} cells under {} names, so its values may have moved; put double quotes "
                            "around a value that contains {}{}",
                            size, header_.width, Excerpt({&header_.dialect.delimiter, 1}),
                            filled <= header_.width ? ", or let rows end in empty cells with --verbatim"
                            : header_.width > 1     ? ""
                            : reads_numbers_        ? ", or pass --decimal comma"
                                                    : ", or choose another --delimiter"));
  }

  // Whether, without its quotes, the cell's first line would end this row and its last would start a row like this one.
  bool SwallowsRows(size_t column) const {
    const std::string_view cell = record_[column];
    if (header_.width == 1 || cell.find_first_of("\r\n") == cell.npos) return false;
    const auto first = SplitText(cell.substr(0, cell.find_first_of("\r\n")), header_.dialect.delimiter);
    const auto last = SplitText(cell.substr(cell.find_last_of("\r\n") + 1), header_.dialect.delimiter);
    if (HoldsAWholeRow(cell, column)) return true;
    if (last.size() != column + 1 || first.size() != record_.size() - column) return false;
    size_t unlike = 0;
    for (size_t i = 0; i < record_.size(); ++i)
      unlike += i != column &&
                IsValue(TrimBlanks(record_[i])) != IsValue(TrimBlanks(i < column ? last[i] : first[i - column]));
    return 2 * unlike < header_.width;
  }

  // Whether a line in the middle of the cell has a value wherever this row has one, and nowhere else.
  bool HoldsAWholeRow(std::string_view cell, size_t column) const {
    const auto lines = SplitText(cell, '\n');
    for (size_t line = 1; line + 1 < lines.size(); ++line) {
      const auto cells = SplitText(lines[line].substr(0, lines[line].find('\r')), header_.dialect.delimiter);
      size_t values = 0;
      bool is_alike = cells.size() == record_.size();
      for (size_t i = 0; is_alike && i < cells.size(); ++i) {
        values += i != column && IsValue(TrimBlanks(cells[i]));
        is_alike = i == column || IsValue(TrimBlanks(cells[i])) == IsValue(TrimBlanks(record_[i]));
      }
      if (is_alike && values > 0) return true;
    }
    return false;
  }

  void ReadField(size_t index) {
    const std::vector<size_t>& columns = header_.columns[index];
    const Field& field = schema_.fields()[index];
    const auto is_missing = [&](size_t column) {
      const std::string_view cell = TrimBlanks(record_[column]);
      return cell.empty() || (options_.missing_as_nan && field.dtype != DType::kString && IsMissing(cell));
    };
    if (columns.empty() || (rows_.LeavesOutMissing(field) && std::ranges::all_of(columns, is_missing))) return;
    const Shape* shape = nullptr;
    for (const size_t column : columns) {
      try {
        shape = &cells_.Read(index, record_[column], record_.quoted(column), rows_.Values(index));
      } catch (Error& error) {
        error.Prepend(fmt::format("line {}, column {}: {}", line_, column + 1, field.subject));
        throw;
      }
    }
    try {
      columns.size() == 1 ? rows_.SetShape(index, *shape) : rows_.SetShape(index, {std::ssize(columns)});
    } catch (const Error& error) {
      throw Fault(columns[0], error.message());
    }
  }

  ByteStream& text_;
  RowBatcher& rows_;
  const Schema& schema_ = rows_.schema();
  const ReadOptions& options_ = rows_.options();
  const CsvHeader header_ = ReadCsvHeader(text_, rows_);
  CsvCells cells_{text_, header_, schema_, options_};
  CsvRecord record_;
  int64_t line_ = header_.next_line;
  int64_t first_empty_line_ = 0, end_of_empty_lines_ = 0;  // Empty lines, which are an error if a row follows.
  std::vector<size_t> read_columns_;
  bool reads_numbers_ = false, needs_values_ = false, last_needs_value_ = false, has_rows_ = false;
};

}  // namespace

void ReadCsvRequests(ByteStream& text, RowBatcher& rows) { CsvRequests(text, rows).Read(); }

}  // namespace plateau::core
