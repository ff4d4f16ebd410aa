#include "io/files/csv_record.h"

#include <utility>

#include "base/error.h"
#include "io/text.h"

namespace plateau::core {

CsvRecord::CsvRecord() {
  csv_init(&parser_, 0);
  csv_set_blk_size(&parser_, 64 << 10);
}

size_t CsvRecord::Read(ByteStream& text, size_t offset, CsvDialect dialect) {
  csv_fini(&parser_, nullptr, nullptr, nullptr);
  csv_set_delim(&parser_, dialect.delimiter);
  csv_set_quote(&parser_, dialect.quote);
  csv_set_space_func(
      &parser_, dialect.trims ? +[](unsigned char c) -> int { return c == ' '; } : +[](unsigned char) { return 0; });
  text_.clear();
  cells_.clear();
  fault_ = {};
  lines_ = 0;
  const size_t first_end = LineEnd(text, offset);
  for (size_t end = first_end; end > offset && fault_.empty(); end = LineEnd(text, offset)) {
    Parse(text.buffered().substr(offset, end - offset));
    offset = end;
    ++lines_;
    if (parser_.pstate == 0) return end;
  }
  if (fault_.empty()) Parse("\n");  // The last line may have no end.
  if (fault_.empty() && parser_.pstate != 0) fault_ = "the quote that opens this cell is never closed";
  if (fault_.empty()) return offset;
  lines_ = 1;
  return first_end;
}

// Each quote is fed alone, because only between calls does the parser show whether it is in a quoted cell.
void CsvRecord::Parse(std::string_view line) {
  while (!line.empty() && fault_.empty()) {
    const std::string_view piece =
        line.substr(0, std::max<size_t>(1, line.find(static_cast<char>(parser_.quote_char))));
    // A quote within a cell that does not start with one is plain text, as in `12" nail`.
    csv_set_opts(&parser_, parser_.quoted != 0 ? CSV_STRICT : 0);
    if (csv_parse(&parser_, piece.data(), piece.size(), TakeCell, nullptr, this) < piece.size()) {
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      fault_ = R"(text follows the closing quote; within quotes, write " as "")";
    }
    if (size() > kMaxCells) throw ResourceExhausted("a row may have at most {} cells", kMaxCells);
    line.remove_prefix(piece.size());
  }
}

void CsvRecord::TakeCell(void* text, size_t size, void* record) {
  CsvRecord& self = *static_cast<CsvRecord*>(record);
  if (self.size() > kMaxCells) return;
  self.cells_.push_back({self.text_.size(), size, std::exchange(self.parser_.quoted, 0) != 0});
  self.text_.append(static_cast<const char*>(text), size);
}

size_t CsvRecord::FilledSize() const {
  size_t filled = size();
  while (filled > 0 && TrimBlanks((*this)[filled - 1]).empty()) --filled;
  return filled;
}

}  // namespace plateau::core
