#pragma once

#include <cstddef>
#include <vector>

#include "io/batch.h"
#include "io/csv_record.h"
#include "io/schema.h"

namespace plateau::core {

struct CsvHeader {
  // Of a file with one column of numbers, in which a comma is part of the number.
  static constexpr char kNoDelimiter = '\0';

  char delimiter = ',';
  CsvRecord names;
  // For each field, the column of its name, or those of its elements in order ("x_0", "x_1"), or none.
  std::vector<std::vector<size_t>> columns;
  // Whether blanks surround the names, as in "a, b, c". They are then no part of the values either.
  bool padded = false;
};

// Finds the header among the first lines, by the names of the fields, and reads up to its end. The delimiter is the
// comma, semicolon, tab or bar that makes the most of them appear.
CsvHeader ReadCsvHeader(TextSource& text, const Schema& schema, const ReadOptions& options);

}  // namespace plateau::core
