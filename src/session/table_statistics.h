#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace plateau::core {

// What runs have looked up in one table. A mask token that the table lacks, and whose result the graph discards, is in
// neither count.
struct TableStatistics {
  // The vocabulary's file, or else the scope of the lookup, or else the table's own name. No other table of the model
  // has it, and each load of the model gives the same. It comes from the model's files, so it may hold any bytes.
  std::string name;
  int64_t keys_looked_up = 0;
  int64_t unknown_keys = 0;  // A key counts each time that it comes.
  // The first distinct unknown keys, at most 8. Integers are in decimal. A key of over 64 bytes is cut short, and ends
  // with "...". These are the callers' data.
  std::vector<std::string> unknown_sample;
};

}  // namespace plateau::core
