#include "io/csv_header.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "io/text.h"

namespace plateau::core {
namespace {

constexpr int kMaxLinesAboveHeader = 30;
constexpr size_t kMaxWrappedBytes = 1 << 20;
constexpr size_t kNameScore = 2;  // A width that happens to match scores 1.

// What a column holds: all of a field, or one of its elements.
struct Target {
  static constexpr int64_t kWhole = -1;

  size_t field;
  int64_t element;
};

// Elements are named "x_0", "x[0]", "x.0", "x 0" or "x0".
std::optional<Target> FindTarget(const Schema& schema, std::string_view name) {
  name = TrimBlanks(name);
  if (const std::optional<size_t> field = schema.Find(name)) return Target{*field, Target::kWhole};
  if (name.ends_with(']')) name.remove_suffix(1);
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  int64_t element = 0;
  if (digits == 0 || std::from_chars(name.data() + digits, name.data() + name.size(), element).ec != std::errc()) {
    return std::nullopt;
  }
  const bool separated = std::string_view("_[. -").find(name[digits - 1]) != std::string_view::npos;
  const std::optional<size_t> field = schema.Find(name.substr(0, digits - separated));
  // Beside a single "price", "price_2019" is some other column.
  if (!field || (element > 0 && schema.fields()[*field].HasOneElement())) return std::nullopt;
  return Target{*field, element};
}

bool IsValue(std::string_view cell) {
  const std::string word = AsciiLower(cell);
  return PlainNumber(cell, DecimalMark::kPoint) || PlainNumber(cell, DecimalMark::kComma) || word == "nan" ||
         word == "inf" || word == "true" || word == "false";
}

// The input that takes all the columns in order, whatever their names: the only one, if it is exactly that wide.
std::optional<size_t> PositionalInput(const Schema& schema, const CsvRecord& names) {
  const std::optional<size_t> input = schema.SoleInput();
  if (!input || schema.example_input()) return std::nullopt;
  const Field& field = schema.fields()[*input];
  const std::optional<Shape> shape = field.RowShape().ToShape();
  // A first row of text cannot be told from a header, so text needs its name.
  if (!shape || field.dtype == DType::kString || shape->size() != names.FilledSize()) return std::nullopt;
  bool counts_from_zero = shape->size() > 1, has_value = false;
  for (size_t column = 0; column < names.FilledSize(); ++column) {
    const std::string_view name = TrimBlanks(names[column]);
    if (name.empty()) return std::nullopt;
    counts_from_zero &= name == std::to_string(column);
    has_value |= IsValue(name) || name.starts_with('[');
  }
  return counts_from_zero || !has_value ? input : std::nullopt;
}

struct Candidate {
  int line_index = 0;
  char delimiter = ',';
  size_t score = 0;
  size_t width = 0;
  bool complete = false;
  bool is_data = false;
};

Candidate Judge(const std::string& line, int line_index, char delimiter, const Schema& schema) {
  Candidate candidate{line_index, delimiter};
  CsvRecord names;
  try {
    TextSource text(line);
    names.Read(text, delimiter);
  } catch (const Error&) {
    return candidate;  // A title need not be CSV, and a header is not with the wrong delimiter.
  }
  std::vector<bool> found(schema.fields().size());
  for (size_t column = 0; column < names.size(); ++column) {
    if (const std::optional<Target> target = FindTarget(schema, names[column])) {
      found[target->field] = true;
      candidate.score += kNameScore;
    }
  }
  candidate.width = names.FilledSize();
  candidate.is_data = names.size() > 0 && IsValue(TrimBlanks(names[0]));
  if (const std::optional<size_t> examples = schema.example_input()) found[*examples] = true;
  candidate.complete = candidate.score > 0 && std::ranges::count(found, false) == 0;
  if (candidate.score == 0 && PositionalInput(schema, names)) candidate.score = 1;
  return candidate;
}

std::string ReadLine(TextSource& text) {
  std::string line;
  int c = text.Get();
  for (; c != '\n' && c != '\r' && c != TextSource::kEnd; c = text.Get()) {
    if (line.size() == CsvRecord::kMaxBytes) throw InvalidArgument("{}: too long for a header", text.position());
    line += static_cast<char>(c);
  }
  if (c == '\r') text.Consume('\n');
  return line;
}

// A name in quotes may have line breaks, so a line that leaves a quote open is judged with those that follow.
std::string WithWrappedLines(std::string line, TextSource& text) {
  const TextSource::Excursion excursion(text);
  bool is_open = std::ranges::count(line, '"') % 2 != 0;
  while (is_open && line.size() < kMaxWrappedBytes && !text.Stalled() && text.Peek() != TextSource::kEnd) {
    const std::string next = ReadLine(text);
    is_open ^= std::ranges::count(next, '"') % 2 != 0;
    line.append("\n").append(next);
  }
  return line;
}

// A lone name may be a title. It is if the name comes again below an empty line, or in one too wide to be its row.
Candidate HeaderBelowTitle(const Candidate& lone_name, TextSource& text, const Schema& schema) {
  for (int index = lone_name.line_index + 1; index <= kMaxLinesAboveHeader && !text.Stalled(); ++index) {
    const std::string line = ReadLine(text);
    if (line.find_first_not_of(",;\t| ") == std::string::npos) continue;
    for (const char delimiter : CsvHeader::kDelimiters) {
      const Candidate candidate = Judge(line, index, delimiter, schema);
      const bool too_wide = delimiter == lone_name.delimiter && candidate.width > 1;
      if (candidate.complete && (too_wide || index > lone_name.line_index + 1)) return candidate;
    }
    break;
  }
  return lone_name;
}

Candidate FindHeaderLine(TextSource& text, const Schema& schema) {
  const TextSource::Excursion excursion(text);
  Candidate best;
  std::string first_line;
  // Below a row of numbers, a line of the right width is a bad row. Only names make it a header.
  bool below_data = false;
  for (int index = 0; index <= kMaxLinesAboveHeader && !best.complete && text.Peek() != TextSource::kEnd; ++index) {
    const std::string line = ReadLine(text);
    if (TrimBlanks(first_line).empty()) first_line = line;
    const std::string row = WithWrappedLines(line, text);
    const size_t least_score = below_data ? kNameScore : 1;
    for (const char delimiter : CsvHeader::kDelimiters) {
      const Candidate candidate = Judge(row, index, delimiter, schema);
      if (candidate.score > best.score && candidate.score >= least_score) best = candidate;
      below_data |= candidate.is_data;
    }
    if (excursion.length() > CsvRecord::kMaxBytes || (best.score > 0 && text.Stalled())) break;
  }
  if (best.score == 0) {
    throw InvalidArgument("line 1: expected JSON, or CSV with a header that names {}; got {}", schema.ListFields(),
                          Excerpt(first_line));
  }
  return best.complete && best.width == 1 ? HeaderBelowTitle(best, text, schema) : best;
}

std::vector<size_t> InElementOrder(const std::map<int64_t, size_t>& columns, const Field& field, int64_t line) {
  // Beside a column for the whole field, those that look like its elements are something else.
  if (const auto whole = columns.find(Target::kWhole); whole != columns.end()) return {whole->second};
  std::vector<size_t> ordered;
  int64_t expected = columns.contains(0) ? 0 : 1;
  for (const auto& [element, column] : columns) {
    if (element != expected)
      throw InvalidArgument("line {}: {} has no column for element {}", line, field.subject, expected);
    ordered.push_back(column);
    ++expected;
  }
  return ordered;
}

void MatchColumns(CsvHeader& header, const Schema& schema, const ReadOptions& options) {
  const CsvRecord& names = header.names;
  std::vector<std::map<int64_t, size_t>> found(schema.fields().size());
  for (size_t column = 0; column < names.size(); ++column) {
    const std::optional<Target> target = FindTarget(schema, names[column]);
    if (!target) continue;
    if (const auto [other, is_new] = found[target->field].emplace(target->element, column); !is_new) {
      throw InvalidArgument("line {}, column {}: {} names {}, as column {} does", names.line(), column + 1,
                            Excerpt(names[column]), schema.fields()[target->field].subject, other->second + 1);
    }
  }
  const bool nameless = std::ranges::all_of(found, [](const auto& columns) { return columns.empty(); });
  if (const std::optional<size_t> input = nameless ? PositionalInput(schema, names) : std::nullopt) {
    for (size_t column = 0; column < names.FilledSize(); ++column) found[*input][column] = column;
    options.note(fmt::format("line {}: the columns go into {} in the file's order, as none has its name", names.line(),
                             schema.fields()[*input].subject));
  }

  std::vector<bool> used(names.size());
  std::vector<std::string> missing, defaulted, unused;
  for (size_t i = 0; i < found.size(); ++i) {
    const Field& field = schema.fields()[i];
    header.columns.push_back(InElementOrder(found[i], field, names.line()));
    for (const size_t column : header.columns[i]) used[column] = true;
    if (found[i].empty() && i != schema.example_input())
      (field.required ? missing : defaulted).push_back(field.subject);
  }
  for (size_t column = 0; column < names.size(); ++column) {
    if (!used[column] && !TrimBlanks(names[column]).empty()) unused.push_back(Excerpt(names[column]));
  }
  if (!missing.empty()) {
    throw InvalidArgument("line {}: the header has no column for {}{}", names.line(), Summarise(missing),
                          unused.empty() ? "" : "; its other columns are " + Summarise(unused));
  }
  if (!defaulted.empty()) options.note(fmt::format("line {}: no column for {}", names.line(), Summarise(defaulted)));
  if (!unused.empty())
    options.note(fmt::format("line {}: the model does not read {}", names.line(), Summarise(unused)));
}

const Field* FieldOfOnlyColumn(const CsvHeader& header, const Schema& schema) {
  if (header.names.FilledSize() != 1) return nullptr;
  const auto read = std::ranges::find_if_not(header.columns, &std::vector<size_t>::empty);
  return read == header.columns.end() ? nullptr : &schema.fields()[read - header.columns.begin()];
}

}  // namespace

bool CsvHeader::ReadRow(TextSource& text, CsvRecord& row) const {
  if (!row.Read(text, delimiter)) return false;
  if (allows_bare_comma) row.JoinBareHalves(delimiter);
  return true;
}

CsvHeader ReadCsvHeader(TextSource& text, const Schema& schema, const ReadOptions& options) {
  const Candidate best = FindHeaderLine(text, schema);
  bool has_title = false;
  for (int index = 0; index < best.line_index; ++index) has_title |= !TrimBlanks(ReadLine(text)).empty();
  CsvHeader header{.delimiter = best.delimiter};
  header.names.Read(text, header.delimiter);
  if (has_title) options.note(fmt::format("line {} is the header; what is above it is skipped", header.names.line()));
  for (size_t column = 0; column < header.names.size(); ++column) {
    header.padded |= TrimBlanks(header.names[column]) != header.names[column];
  }
  MatchColumns(header, schema, options);
  if (const Field* only = FieldOfOnlyColumn(header, schema)) {
    header.is_one_text_column = only->dtype == DType::kString;
    header.allows_bare_comma = !header.is_one_text_column && only->HasOneElement() && header.names.size() == 1 &&
                               options.decimal_mark != DecimalMark::kPoint;
  }
  return header;
}

}  // namespace plateau::core
