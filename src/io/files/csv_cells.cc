#include "io/files/csv_cells.h"

#include <algorithm>

#include "base/float8.h"
#include "io/tensor_json.h"
#include "io/text.h"

namespace plateau::core {
namespace {

bool Has(std::string_view text, std::string_view any) { return text.find_first_of(any) != std::string_view::npos; }

bool IsBracketed(std::string_view cell) {
  const size_t kind = cell.size() < 2 ? std::string_view::npos : std::string_view("[{(").find(cell[0]);
  return kind != std::string_view::npos && cell.back() == "]})"[kind];
}

// Whether the cell looks like several texts that SQL's GROUP_CONCAT has joined. In a sentence, a space would follow
// each comma.
bool LooksJoined(std::string_view cell) {
  return std::ranges::adjacent_find(
             cell, [](char a, char b) { return (a == ',' || a == '|' || a == ';') && b != ' '; }) != cell.end();
}

Shape ReadJsonList(std::string_view cell, const ReadOptions& options, ValueList& values) {
  try {
    Shape shape;
    ByteStream text(cell, options.account);
    JsonReader json(text);
    json.Read([&](JsonValue value, int depth) {
      if (depth == 0) shape = ReadJsonTensor(value, "element", options, values);
      return JsonReader::Then::kKeep;
    });
    if (json.Peek()) throw InvalidArgument("text follows the list");
    return shape;
  } catch (Error& error) {
    error.Prepend(fmt::format("{} is no JSON list of this input{}", Excerpt(cell),
                              options.list_delimiter == '\0' ? ", and other lists need --list-delimiter" : ""));
    throw;
  }
}

}  // namespace

CsvCells::CsvCells(ByteStream& text, const CsvHeader& header, const Schema& schema, const ReadOptions& options)
    : text_(text), header_(header), schema_(schema), options_(options), mark_(options.decimal_mark) {
  for (size_t i = 0; i < header.columns.size(); ++i)
    holds_lists_.push_back(header.columns[i].size() == 1 && !schema.fields()[i].HasOneElement());
}

const Shape& CsvCells::Read(size_t index, std::string_view cell, bool is_quoted, ValueList& values) {
  const std::string_view bare = TrimBlanks(cell);
  const bool is_text = values.dtype() == DType::kString;
  const char separator = holds_lists_[index] ? options_.list_delimiter : '\0';
  if (bare.starts_with('[') && header_.columns[index].size() == 1) {
    const std::string_view first = bare.substr(std::min(bare.find_first_not_of("[ "), bare.size()), 1);
    const bool is_json = is_text ? holds_lists_[index] && IsBracketed(bare) && Has(first, "\"{]")
                                 : separator == '\0' || separator == ',';
    if (is_json) return list_shape_ = ReadJsonList(bare, options_, values);
  }
  if (separator != '\0') return list_shape_ = ReadList(bare, values);
  if (holds_lists_[index] && !options_.verbatim) {
    const auto is_decimal = [&] {
      if (mark_ == DecimalMark::kUnknown) mark_ = LookAheadForMark();
      return mark_ == DecimalMark::kComma || (mark_ == DecimalMark::kUnknown && header_.dialect.delimiter == ';');
    };
    // Text of unknown rank is nearly always one sentence.
    const bool may_be_several =
        is_text ? IsBracketed(bare) || (schema_.fields()[index].shape.has_rank() && LooksJoined(bare))
                : Has(bare, " {|;") || (Has(bare, ",") && !(IsAnyFloat(values.dtype()) && is_decimal()));
    if (may_be_several)
      throw InvalidArgument(
          "{} may be one value or several; split it with --list-delimiter, or take it for one with --verbatim",
          Excerpt(bare));
  }
  is_text ? AppendText(cell, is_quoted, values) : AppendNumber(bare, values);
  return kScalar;
}

// As databases and data frames export them: 1,2 or {a,"b c"} or [1 2] or ['a', 'b'].
Shape CsvCells::ReadList(std::string_view cell, ValueList& values) {
  const std::string_view inside = IsBracketed(cell) ? TrimBlanks(cell.substr(1, cell.size() - 2)) : cell;
  ByteStream text(inside, options_.account);
  const char quote = IsBracketed(cell) && inside.starts_with('\'') ? '\'' : '"';
  const size_t end = pieces_.Read(text, 0, {options_.list_delimiter, options_.list_delimiter != ' ', quote});
  if (end < inside.size() || !pieces_.fault().empty() || IsBracketed(inside) || Has(inside, "\\"))
    throw InvalidArgument("{} is not a plain list; write it as JSON", Excerpt(cell));
  const int64_t before = values.size();
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (options_.list_delimiter == ' ' && pieces_[i].empty() && !pieces_.quoted(i)) continue;
    // Python quotes every string in a list, with either kind of quote, and PostgreSQL quotes only some. An unquoted
    // None or NULL may be a missing value and not text, so it is refused.
    if (values.dtype() == DType::kString && IsBracketed(cell) && !pieces_.quoted(i) &&
        ((cell[0] != '{' && Has(inside.substr(0, 1), "'\"")) || Has(pieces_[i].substr(0, 1), "'\"") ||
         pieces_[i] == "None" || AsciiLower(pieces_[i]) == "null"))
      throw InvalidArgument("{} is not a plain list, because of {}; write it as JSON", Excerpt(cell),
                            Excerpt(pieces_[i]));
    values.dtype() == DType::kString ? AppendText(pieces_[i], /*is_quoted=*/true, values)
                                     : AppendNumber(pieces_[i], values);
  }
  return {values.size() - before};
}

void CsvCells::AppendText(std::string_view cell, bool is_quoted, ValueList& values) const {
  if (!IsUtf8(cell)) throw InvalidArgument("{} is not UTF-8; name the file's encoding with --encoding", Excerpt(cell));
  const std::string_view bare = is_quoted || options_.blanks == ReadOptions::Blanks::kKeep ? cell : TrimBlanks(cell);
  if (bare.size() != cell.size() && !header_.dialect.trims)
    throw InvalidArgument(
        "the blanks around {} may be part of it or not; say which with --blanks keep or --blanks trim", Excerpt(cell));
  values.AppendText(bare);
}

void CsvCells::AppendNumber(std::string_view cell, ValueList& values) {
  const bool takes_point = mark_ == DecimalMark::kPoint && cell.find('.') == cell.rfind('.');
  if (!cell.empty() && std::ranges::all_of(cell, [&](char c) {
        return (c >= '0' && c <= '9') || c == '-' || (c == '.' && takes_point);
      }))
    return values.AppendText(cell);
  if (IsMissing(cell)) {
    const bool is_float = IsAnyFloat(values.dtype());
    if (is_float && options_.missing_as_nan) return values.AppendText("NaN");
    throw InvalidArgument("the cell {}{}", cell.empty() ? "is empty" : "holds " + Excerpt(cell),
                          is_float ? "; --missing-as-nan reads that as NaN" : "");
  }
  const std::optional<std::string> with_point = PlainNumber(cell, DecimalMark::kPoint),
                                   with_comma = PlainNumber(cell, DecimalMark::kComma);
  if (with_point == with_comma) return values.AppendText(with_point ? *with_point : cell);
  if (mark_ == DecimalMark::kUnknown) mark_ = LookAheadForMark();
  if (mark_ == DecimalMark::kUnknown) mark_ = ProvenMark(cell);
  if (with_point && with_comma && options_.decimal_mark == DecimalMark::kUnknown) {
    // Where the comma is the decimal mark, spreadsheets save with semicolons or tabs.
    const char delimiter = header_.dialect.delimiter;
    const bool is_local = delimiter == ';' || delimiter == '\t';
    const bool shows_commas = delimiter == ',' && header_.width > 1;
    if (mark_ == DecimalMark::kUnknown && !is_local && Has(cell, ".") && (shows_commas || IsAnyFloat(values.dtype())))
      mark_ = DecimalMark::kPoint;
    // Refuses a reading that is unusual for the delimiter, such as "1,234" as a thousand in a file with semicolons. The
    // decimal mark may have been inferred from one stray number, which is too little evidence for that.
    const bool is_unusual =
        mark_ == DecimalMark::kPoint ? delimiter == ';' && Has(cell, ",") : shows_commas && Has(cell, ".");
    if (mark_ == DecimalMark::kUnknown || is_unusual ||
        (shows_both_marks_ && !Has(cell, mark_ == DecimalMark::kPoint ? "." : ",")))
      throw InvalidArgument("{} may be {} or {}; say which with --decimal point or --decimal comma", Excerpt(cell),
                            *with_point, *with_comma);
  }
  const std::optional<std::string>& number = mark_ == DecimalMark::kPoint ? with_point : with_comma;
  if (!number)
    throw InvalidArgument("expected a number with a decimal {}, like the others in the file, got {}",
                          mark_ == DecimalMark::kPoint ? "point" : "comma", Excerpt(cell));
  values.AppendText(*number);
}

// The mark that most of the next numbers show, from this row on and within a megabyte. It does not wait for a pipe.
DecimalMark CsvCells::LookAheadForMark() {
  constexpr size_t kEnoughNumbers = 100;
  if (std::exchange(has_looked_ahead_, true)) return DecimalMark::kUnknown;
  std::vector<DecimalMark> marks;
  CsvRecord row;
  for (size_t offset = 0;
       offset < (1 << 20) && marks.size() < kEnoughNumbers && text_.Peek(offset + 1, /*wait=*/false).size() > offset;) {
    offset = row.Read(text_, offset, header_.dialect);
    for (size_t i = 0; i < header_.columns.size(); ++i) {
      for (const size_t column : header_.columns[i]) {
        const DecimalMark mark =
            schema_.fields()[i].dtype == DType::kString ? DecimalMark::kUnknown : ProvenMark(TrimBlanks(row[column]));
        if (mark != DecimalMark::kUnknown && !(holds_lists_[i] && Has(row[column], ", "))) marks.push_back(mark);
      }
    }
  }
  if (marks.empty()) return DecimalMark::kUnknown;
  const auto like_first = std::ranges::count(marks, marks[0]);
  shows_both_marks_ = like_first < std::ssize(marks);
  if (2 * like_first >= std::ssize(marks)) return marks[0];
  return marks[0] == DecimalMark::kPoint ? DecimalMark::kComma : DecimalMark::kPoint;
}

}  // namespace plateau::core
