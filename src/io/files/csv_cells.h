#pragma once

#include "io/files/csv_header.h"

namespace plateau::core {

// Reads the values in the cells of one CSV file, and refuses a cell that has two readings.
class CsvCells {
 public:
  // All must outlive it. `text` stands at the row that is being read.
  CsvCells(ByteStream& text, const CsvHeader& header, const Schema& schema, const ReadOptions& options);

  // Appends what a cell of the field at `index` holds, and returns its shape, which lasts until the next call.
  const Shape& Read(size_t index, std::string_view cell, bool is_quoted, ValueList& values);

 private:
  Shape ReadList(std::string_view cell, ValueList& values);
  void AppendText(std::string_view cell, bool is_quoted, ValueList& values) const;
  void AppendNumber(std::string_view cell, ValueList& values);
  DecimalMark LookAheadForMark();

  ByteStream& text_;
  const CsvHeader& header_;
  const Schema& schema_;
  const ReadOptions& options_;
  std::vector<bool> holds_lists_;  // For each field, whether one cell may hold several of its elements.
  DecimalMark mark_;
  bool has_looked_ahead_ = false, shows_both_marks_ = false;
  CsvRecord pieces_;
  Shape list_shape_;
};

}  // namespace plateau::core
