#include "io/csv_record.h"

#include "io/text.h"

namespace plateau::core {

bool CsvRecord::Read(TextSource& text, char delimiter) {
  text_.clear();
  cells_.clear();
  was_joined_ = false;
  text.SkipByteOrderMark();
  if (text.Peek() == TextSource::kEnd) return false;
  line_ = text.position().line;
  do {
    if (size() == kMaxCells) throw ResourceExhausted("line {}: a row may have at most {} cells", line_, kMaxCells);
    ReadCell(text, delimiter);
  } while (text.Consume(delimiter));
  if (text.Get() == '\r') text.Consume('\n');
  return true;
}

void CsvRecord::JoinBareHalves(char delimiter) {
  if (size() != 2 || FilledSize() != 2 || (*this)[0].empty() || quoted(0) || quoted(1)) return;
  text_.insert(cells_[0].end, 1, delimiter);
  cells_ = {{text_.size(), false}};
  was_joined_ = true;
}

size_t CsvRecord::FilledSize() const {
  size_t filled = size();
  while (filled > 0 && TrimBlanks((*this)[filled - 1]).empty()) --filled;
  return filled;
}

void CsvRecord::ReadCell(TextSource& text, char delimiter) {
  const auto at_cell_end = [&] {
    const int c = text.Peek();
    return c == delimiter || c == '\n' || c == '\r' || c == TextSource::kEnd;
  };
  const size_t begin = text_.size();
  while (text.Peek() == ' ') Append(text.Get());
  const bool quoted = text.Consume('"');
  if (quoted) {
    text_.resize(begin);
    for (int c = text.Get(); c != '"' || text.Consume('"'); c = text.Get()) {
      if (c == TextSource::kEnd) {
        throw InvalidArgument("line {}, column {}: the quote that opens this cell is never closed", line_, size() + 1);
      }
      Append(c);
    }
    while (text.Peek() == ' ') text.Get();
    if (!at_cell_end()) {
      throw InvalidArgument(R"(line {}, column {}: text follows the closing quote; within quotes, write " as "")",
                            line_, size() + 1);
    }
  }
  while (!at_cell_end()) Append(text.Get());
  cells_.push_back({text_.size(), quoted});
}

void CsvRecord::Append(int c) {
  if (text_.size() == kMaxBytes) {
    throw ResourceExhausted("line {}, column {}: a row may have at most {} bytes; is a quote left open?", line_,
                            size() + 1, kMaxBytes);
  }
  text_ += static_cast<char>(c);
}

}  // namespace plateau::core
