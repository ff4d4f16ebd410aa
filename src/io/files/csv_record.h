#pragma once

#include <csv.h>

#include <vector>

#include "io/byte_stream.h"

namespace plateau::core {

struct CsvDialect {
  char delimiter = ',';
  bool trims = false;  // Whether spaces around a cell are dropped.
  char quote = '"';
};

// One row of a CSV file, as libcsv splits it.
class CsvRecord {
 public:
  static constexpr size_t kMaxCells = size_t{1} << 20;

  CsvRecord();
  CsvRecord(const CsvRecord&) = delete;
  CsvRecord& operator=(const CsvRecord&) = delete;
  ~CsvRecord() { csv_free(&parser_); }

  // Reads the row that starts `offset` bytes into `text`, consumes nothing, and returns where the next row starts.
  // A row whose quotes are wrong has a `fault`, and is taken to be one line.
  size_t Read(ByteStream& text, size_t offset, CsvDialect dialect);

  std::string_view fault() const { return fault_; }
  int64_t lines() const { return lines_; }
  size_t size() const { return cells_.size(); }
  // Both hold for a column past the end, whose cell is empty.
  std::string_view operator[](size_t column) const {
    return column < size() ? std::string_view(text_).substr(cells_[column].begin, cells_[column].size) : "";
  }
  bool quoted(size_t column) const { return column < size() && cells_[column].quoted; }
  // The number of cells up to the last that is not blank.
  size_t FilledSize() const;

 private:
  struct Cell {
    size_t begin, size;
    bool quoted;
  };

  static void TakeCell(void* text, size_t size, void* record);
  void Parse(std::string_view line);

  csv_parser parser_{};
  std::string_view fault_;
  int64_t lines_ = 0;
  std::string text_;
  std::vector<Cell> cells_;
};

}  // namespace plateau::core
