#pragma once

#include "io/files/csv_record.h"
#include "io/row_batcher.h"

namespace plateau::core {

struct CsvHeader {
  static constexpr std::string_view kDelimiters = ",;\t|";

  CsvDialect dialect;
  std::vector<std::string> names;
  size_t width = 0;  // Up to the last column that has a name.
  // For each field, the column of its name, or those of its elements in order ("x_0", "x_1"), or none.
  std::vector<std::vector<size_t>> columns;
  std::vector<size_t> kept_columns;
  int64_t next_line = 1;
};

// Consumes the header, which is the first line that names all that the model needs, and the title above it.
CsvHeader ReadCsvHeader(ByteStream& text, RowBatcher& rows);

}  // namespace plateau::core
