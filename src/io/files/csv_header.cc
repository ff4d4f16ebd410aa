#include "io/files/csv_header.h"

#include <algorithm>
#include <charconv>

#include "io/text.h"

namespace plateau::core {
namespace {

constexpr size_t kMaxLinesAboveHeader = 30;
constexpr int64_t kWhole = -1;

// The field that a column holds, and which of its elements. Those are named "x_0", "x[0]", "x.0", "x 0" or "x0".
std::optional<std::pair<size_t, int64_t>> FindTarget(const Schema& schema, std::string_view name) {
  if (const std::optional<size_t> field = schema.Find(name)) return std::pair(*field, kWhole);
  if (name.ends_with(']')) name.remove_suffix(1);
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  int64_t element = 0;
  if (digits == 0 || std::from_chars(name.data() + digits, name.data() + name.size(), element).ec != std::errc())
    return std::nullopt;
  const bool separated = std::string_view("_[. -").find(name[digits - 1]) != std::string_view::npos;
  const std::optional<size_t> field = schema.Find(name.substr(0, digits - separated));
  // If the input "price" has one element, a column "price_2019" is not one of its elements.
  if (!field || (element > 0 && schema.fields()[*field].HasOneElement())) return std::nullopt;
  return std::pair(*field, element);
}

// A line, read as the header with one delimiter.
struct Candidate {
  std::vector<std::map<int64_t, size_t>> elements;  // For each field, the column of each.
  size_t score = 0;
  std::vector<std::string> missing;
  std::string repeated;
  CsvDialect dialect;
  size_t lines_above = 0;
};

Candidate Match(const CsvRecord& names, const Schema& schema, const ReadOptions& options) {
  Candidate match;
  match.elements.resize(schema.fields().size());
  for (size_t column = 0; column < names.size() && names.fault().empty(); ++column) {
    const std::string_view name = TrimBlanks(names[column]);
    const auto is_same = [name](const std::string& other) { return IsSameName(name, other); };
    const bool is_aside = name.empty() || std::ranges::any_of(options.ignored, is_same) ||
                          (options.by_position && std::ranges::any_of(options.kept, is_same));
    const auto target = options.by_position
                            ? std::pair(schema.SoleInput().value_or(0), static_cast<int64_t>(match.score))
                            : FindTarget(schema, name);
    if (is_aside || !target) continue;
    ++match.score;
    if (const auto [other, is_new] = match.elements[target->first].emplace(target->second, column); !is_new)
      match.repeated = fmt::format("column {}: {} names {}, as column {} does", column + 1, Excerpt(name),
                                   schema.fields()[target->first].subject, other->second + 1);
  }
  for (size_t i = 0; i < schema.fields().size(); ++i) {
    const Field& field = schema.fields()[i];
    const std::optional<Shape> shape = options.by_position ? field.RowShape().ToShape() : std::nullopt;
    const bool is_missing = match.elements[i].empty() || (shape && shape->size() != std::ssize(match.elements[i]));
    if (is_missing && field.required && i != schema.example_input()) match.missing.push_back(field.subject);
  }
  return match;
}

// Whether most of the cells that the model would read of this line could be their values.
bool LooksLikeARow(const CsvRecord& line, const CsvHeader& header, const RowBatcher& rows) {
  int64_t balance = 0, filled = 0;
  for (size_t column = 0; column < line.size(); ++column) filled += !TrimBlanks(line[column]).empty();
  for (size_t i = 0; i < header.columns.size(); ++i) {
    const Field& field = rows.schema().fields()[i];
    for (const size_t column : header.columns[i]) {
      const std::string_view cell = TrimBlanks(line[column]);
      const bool may_be_empty = !field.required || rows.options().missing_as_nan;
      balance +=
          column < line.size() && (field.dtype == DType::kString || (IsMissing(cell) ? may_be_empty : IsValue(cell)))
              ? 1
              : -1;
    }
  }
  return balance > 0 && filled >= std::min<int64_t>(2, header.width);
}

// Returns the first line that names every required input, or else the line that names the most.
Candidate FindHeader(ByteStream& text, const Schema& schema, const ReadOptions& options) {
  // A spreadsheet saves a single column of decimal commas without quotes, so with that mark the comma is tried last.
  const std::string_view usual = options.decimal_mark == DecimalMark::kComma ? ";\t|," : CsvHeader::kDelimiters;
  Candidate best;
  CsvRecord names;
  for (size_t above = 0, offset = 0; above <= kMaxLinesAboveHeader; ++above, offset = LineEnd(text, offset)) {
    for (const char delimiter : options.delimiter != 0 ? std::string_view(&options.delimiter, 1) : usual) {
      names.Read(text, offset, {delimiter, /*trims=*/true});
      Candidate match = Match(names, schema, options);
      if (match.score == 0 || std::pair(match.missing.empty(), match.score) <=
                                  std::pair(best.score > 0 && best.missing.empty(), best.score))
        continue;
      best = std::move(match);
      std::tie(best.dialect.delimiter, best.lines_above) = std::pair(delimiter, above);
    }
    if (best.score > 0 && best.missing.empty()) break;
  }
  if (best.score > 0) return best;
  const std::string_view line = TrimBlanks(text.Peek(LineEnd(text, 0)));
  throw InvalidArgument("line {}: expected JSON, or CSV with a header that names {}; got {}{}",
                        options.skipped_lines + 1, schema.ListFields(), Excerpt(line),
                        !IsUtf8(line) || line.find('\0') != line.npos ? "; name the file's encoding with --encoding"
                        : schema.SoleInput() && !schema.example_input()
                            ? "; to feed a header's columns in their order, add --by-position"
                            : "");
}

std::vector<size_t> InElementOrder(const std::map<int64_t, size_t>& columns, const Field& field) {
  // If a column has the field's own name, columns that are named like its elements are unrelated.
  if (const auto whole = columns.find(kWhole); whole != columns.end()) return {whole->second};
  std::vector<size_t> ordered;
  for (int64_t expected = columns.contains(0) ? 0 : 1; const auto& [element, column] : columns) {
    if (element != expected++) throw InvalidArgument("{} has no column for element {}", field.subject, expected - 1);
    ordered.push_back(column);
  }
  return ordered;
}

void AssignColumns(const Candidate& match, CsvHeader& header, RowBatcher& rows) {
  const ReadOptions& options = rows.options();
  if (!match.repeated.empty()) throw InvalidArgument("{}", match.repeated);
  std::vector<bool> is_read(header.names.size());
  std::vector<std::string> absent, unread;
  for (size_t i = 0; const Field& field : rows.schema().fields()) {
    for (const size_t column : header.columns.emplace_back(InElementOrder(match.elements[i++], field)))
      is_read[column] = true;
    if (header.columns.back().empty() && !field.required) absent.push_back(field.subject);
  }
  for (size_t column = 0; column < header.width; ++column) {
    const std::string& name = header.names[column];
    if (!is_read[column] && !name.empty() && rows.PassOver(name, [&](size_t i) { return !header.columns[i].empty(); }))
      unread.push_back(Excerpt(name));
  }
  if (!match.missing.empty() && options.by_position)
    throw InvalidArgument("{} columns do not fill {}; leave others out with --ignore or --keep", match.score,
                          match.missing[0]);
  if (!match.missing.empty())
    throw InvalidArgument("the header has no column for {}{}", Summarise(match.missing),
                          unread.empty() ? "" : "; its other columns are " + Summarise(unread));
  for (const std::string& name : options.kept) {
    auto found = std::ranges::find(header.names, name);
    if (found == header.names.end())
      found = std::ranges::find_if(header.names, [&](const std::string& other) { return IsSameName(name, other); });
    if (found == header.names.end()) throw InvalidArgument("the header has no column {} to keep", Excerpt(name));
    header.kept_columns.push_back(found - header.names.begin());
  }
  if (!absent.empty()) options.note(fmt::format("line {}: no column for {}", header.next_line, Summarise(absent)));
  if (!unread.empty())
    options.note(fmt::format("line {}: the model does not read {}", header.next_line, Summarise(unread)));
}

}  // namespace

CsvHeader ReadCsvHeader(ByteStream& text, RowBatcher& rows) {
  const ReadOptions& options = rows.options();
  if (options.by_position && (!rows.schema().SoleInput() || rows.schema().example_input()))
    throw InvalidArgument("--by-position feeds a model's only input, and this one takes {}",
                          rows.schema().ListFields());
  for (int64_t i = 0; i < options.skipped_lines; ++i) text.Consume(LineEnd(text, 0));
  const Candidate match = FindHeader(text, rows.schema(), options);
  CsvHeader header{.dialect = {match.dialect.delimiter, /*trims=*/true},
                   .next_line = options.skipped_lines + 1 + static_cast<int64_t>(match.lines_above)};
  size_t start = 0;
  for (size_t i = 0; i < match.lines_above; ++i) start = LineEnd(text, start);
  CsvRecord names, line;
  const size_t end = names.Read(text, start, header.dialect);
  line.Read(text, start, match.dialect);
  bool is_padded = false, counts_from_zero = names.size() > 1;
  for (size_t column = 0; column < names.size(); ++column) {
    is_padded |= header.names.emplace_back(TrimBlanks(names[column])) != line[column] && !line.quoted(column);
    counts_from_zero &=
        header.names[column].empty() || header.names[column] == std::to_string(column - header.names[0].empty());
  }
  header.width = names.FilledSize();
  try {
    AssignColumns(match, header, rows);
    const auto last_given = std::find_if_not(header.names.rbegin(), header.names.rend(), IsMissing);
    if (options.by_position && !counts_from_zero && (last_given == header.names.rend() || IsValue(*last_given)))
      throw InvalidArgument("this is a row, and --by-position needs a header above it");
  } catch (Error& error) {
    error.Prepend(fmt::format("line {}", header.next_line));
    throw;
  }
  for (size_t offset = 0, above = match.lines_above; above > 0; --above, offset = LineEnd(text, offset)) {
    line.Read(text, offset, header.dialect);
    // A single column of text has no empty lines, so a line that is followed by an empty one is a title.
    const size_t next = LineEnd(text, offset);
    const bool is_set_apart = header.width == 1 && !IsValue(TrimBlanks(line[0])) &&
                              TrimBlanks(text.Peek(LineEnd(text, next)).substr(next)).empty();
    if (!is_set_apart && LooksLikeARow(line, header, rows)) {
      throw InvalidArgument(
          "line {}: this may be a row, but the header is line {}; move the header up, or pass --skip-lines {}",
          header.next_line - above, header.next_line, header.next_line - 1);
    }
  }
  if (!TrimBlanks(text.Peek(start)).empty())
    options.note(fmt::format("line {} is the header; what is above it is skipped", header.next_line));
  header.dialect.trims =
      options.blanks == ReadOptions::Blanks::kUndecided ? is_padded : options.blanks == ReadOptions::Blanks::kTrim;
  header.next_line += names.lines();
  text.Consume(end);
  return header;
}

}  // namespace plateau::core
