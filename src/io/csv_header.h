#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "io/batch.h"
#include "io/csv_record.h"
#include "io/schema.h"

namespace plateau::core {

struct CsvHeader {
  static constexpr std::string_view kDelimiters = ",;\t|";

  // Reads the next row below the header. False at the end of the text.
  bool ReadRow(TextSource& text, CsvRecord& row) const;

  char delimiter = ',';
  CsvRecord names;
  // For each field, the column of its name, or those of its elements in order ("x_0", "x_1"), or none.
  std::vector<std::vector<size_t>> columns;
  // Whether blanks surround the names, as in "a, b, c". They are then no part of the values either.
  bool padded = false;
  bool is_one_text_column = false;
  // A spreadsheet saves one column of decimal commas without quotes, since it has no delimiter to confuse them with.
  bool allows_bare_comma = false;
};

// Finds the header among the first lines, by the names of the fields, and reads up to its end. The delimiter is the
// comma, semicolon, tab or bar that makes the most of them appear.
CsvHeader ReadCsvHeader(TextSource& text, const Schema& schema, const ReadOptions& options);

}  // namespace plateau::core
