#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/text_source.h"

namespace plateau::core {

// One row of a CSV file, with quotes as RFC 4180 has them. Blanks around a quoted cell are dropped.
class CsvRecord {
 public:
  static constexpr size_t kMaxBytes = size_t{64} << 20;
  static constexpr size_t kMaxCells = size_t{1} << 20;

  // Replaces the record with the next one. False at the end of the text.
  bool Read(TextSource& text, char delimiter);

  // Makes one cell of two that are not quoted, such as the halves of 1,5.
  void JoinBareHalves(char delimiter);
  bool was_joined() const { return was_joined_; }

  int64_t line() const { return line_; }
  size_t size() const { return cells_.size(); }
  std::string_view operator[](size_t column) const {
    const size_t begin = column == 0 ? 0 : cells_[column - 1].end;
    return std::string_view{text_}.substr(begin, cells_[column].end - begin);
  }
  bool quoted(size_t column) const { return cells_[column].quoted; }
  // The number of cells up to the last that is not blank.
  size_t FilledSize() const;

 private:
  struct Cell {
    size_t end;
    bool quoted;
  };

  void ReadCell(TextSource& text, char delimiter);
  void Append(int c);

  int64_t line_ = 0;
  bool was_joined_ = false;
  std::string text_;
  std::vector<Cell> cells_;
};

}  // namespace plateau::core
