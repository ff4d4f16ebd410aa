#pragma once

#include <string_view>
#include <vector>

#include "io/csv_header.h"
#include "io/value_list.h"

namespace plateau::core {

// Reads the numbers of one CSV file. It learns the file's decimal mark from those that show it, and refuses a number
// that the file leaves open to two readings.
class CsvNumbers {
 public:
  // All must outlive it. `row` is the record that was last read from `text`.
  CsvNumbers(TextSource& text, const CsvRecord& row, const CsvHeader& header, const Schema& schema,
             const ReadOptions& options);

  // Reads a cell of the field at `index`.
  void Append(size_t index, std::string_view cell, ValueList& values);

 private:
  bool MayBeAList(size_t index, std::string_view cell) const;
  DecimalMark MarkForAmbiguous(std::string_view cell);
  DecimalMark LookAheadForMark() const;
  bool ReadQuietly(CsvRecord& record) const;

  TextSource& text_;
  const CsvRecord& row_;
  const CsvHeader& header_;
  const Schema& schema_;
  const ReadOptions& options_;
  std::vector<bool> is_list_;  // For each field, whether one cell holds any number of its elements.
  DecimalMark mark_;
  bool noted_bare_comma_ = false;
};

}  // namespace plateau::core
