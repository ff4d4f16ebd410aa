#include "io/csv_numbers.h"

#include <utility>

#include "io/text.h"

namespace plateau::core {
namespace {

constexpr uint64_t kMaxLookaheadBytes = 1 << 20;

bool Has(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

}  // namespace

CsvNumbers::CsvNumbers(TextSource& text, const CsvRecord& row, const CsvHeader& header, const Schema& schema,
                       const ReadOptions& options)
    : text_(text), row_(row), header_(header), schema_(schema), options_(options), mark_(options.decimal_mark) {
  for (size_t index = 0; index < header.columns.size(); ++index) {
    const PartialShape shape = schema.fields()[index].RowShape();
    is_list_.push_back(shape.has_rank() && !shape.ToShape() && header.columns[index].size() == 1);
  }
}

void CsvNumbers::Append(size_t index, std::string_view cell, ValueList& values) {
  const Field& field = schema_.fields()[index];
  if (cell.empty())
    throw InvalidArgument("the cell is empty{}", IsFloat(field.dtype) ? "; write NaN if that is meant" : "");
  const std::string_view plain = mark_ == DecimalMark::kPoint ? "0123456789-." : "0123456789-";
  if (cell.find_first_not_of(plain) == std::string_view::npos && cell.find('.') == cell.rfind('.'))
    return values.AppendText(cell);
  if (mark_ == DecimalMark::kUnknown && MayBeAList(index, cell)) mark_ = LookAheadForMark();
  if (MayBeAList(index, cell)) {
    const bool mark_would_tell = IsFloat(field.dtype) && mark_ == DecimalMark::kUnknown && !Has(cell, ' ');
    throw InvalidArgument("{} may be one number or several; write a list as [1, 2], and one number in plain digits{}",
                          Excerpt(cell), mark_would_tell ? " or with --decimal comma" : "");
  }

  const std::optional<std::string> with_point = PlainNumber(cell, DecimalMark::kPoint);
  const std::optional<std::string> with_comma = PlainNumber(cell, DecimalMark::kComma);
  if (with_point == with_comma) return values.AppendText(with_point ? *with_point : cell);
  if (mark_ == DecimalMark::kUnknown) mark_ = ProvenMark(cell);
  if (with_point && with_comma && MarkForAmbiguous(cell) == DecimalMark::kUnknown) {
    throw InvalidArgument("{} may be {} or {}; say which with --decimal point or --decimal comma", Excerpt(cell),
                          *with_point, *with_comma);
  }
  const std::optional<std::string>& number = mark_ == DecimalMark::kPoint ? with_point : with_comma;
  if (!number || (row_.was_joined() && mark_ == DecimalMark::kPoint)) {
    throw InvalidArgument("expected a number with a decimal {}, like the others in the file, got {}",
                          mark_ == DecimalMark::kPoint ? "point" : "comma", Excerpt(cell));
  }
  if (row_.was_joined() && options_.decimal_mark == DecimalMark::kUnknown && !std::exchange(noted_bare_comma_, true)) {
    options_.note(fmt::format("line {}, column 1: {} is read as {}, since the header has one column", row_.line(),
                              Excerpt(cell), *number));
  }
  values.AppendText(*number);
}

// Many programs export several ids as "101,205" or "101 205".
bool CsvNumbers::MayBeAList(size_t index, std::string_view cell) const {
  if (!is_list_[index]) return false;
  const Field& field = schema_.fields()[index];
  const bool comma_is_decimal = IsFloat(field.dtype) && (mark_ == DecimalMark::kComma ||
                                                         (mark_ == DecimalMark::kUnknown && header_.delimiter == ';'));
  return Has(cell, ' ') || (Has(cell, ',') && !comma_is_decimal);
}

// For a number such as "1.234" or "1,234".
DecimalMark CsvNumbers::MarkForAmbiguous(std::string_view cell) {
  if (options_.decimal_mark != DecimalMark::kUnknown) return mark_;
  if (mark_ == DecimalMark::kUnknown) mark_ = LookAheadForMark();
  // Where the comma is the decimal mark, spreadsheets save with semicolons or tabs.
  const bool may_be_local = header_.delimiter == ';' || header_.delimiter == '\t';
  if (mark_ == DecimalMark::kUnknown && !may_be_local && Has(cell, '.')) mark_ = DecimalMark::kPoint;
  // A stray "4.0" among semicolons is too little to make thousands of "24,990".
  if (mark_ == DecimalMark::kPoint && header_.delimiter == ';' && Has(cell, ',')) return DecimalMark::kUnknown;
  return mark_;
}

// The mark that the first telling number in this row or the next ones has.
DecimalMark CsvNumbers::LookAheadForMark() const {
  const TextSource::Excursion excursion(text_);
  CsvRecord ahead = row_;
  do {
    for (size_t index = 0; index < header_.columns.size(); ++index) {
      if (schema_.fields()[index].dtype == DType::kString) continue;
      for (const size_t column : header_.columns[index]) {
        const std::string_view cell = column < ahead.size() ? TrimBlanks(ahead[column]) : "";
        const DecimalMark mark = ProvenMark(cell);
        if (mark != DecimalMark::kUnknown && !MayBeAList(index, cell)) return mark;
      }
    }
  } while (excursion.length() < kMaxLookaheadBytes && !text_.Stalled() && ReadQuietly(ahead));
  return DecimalMark::kUnknown;
}

bool CsvNumbers::ReadQuietly(CsvRecord& record) const {
  try {
    return header_.ReadRow(text_, record);
  } catch (const Error&) {
    return false;  // It is reported when its turn comes.
  }
}

}  // namespace plateau::core
