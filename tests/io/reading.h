#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/batch.h"
#include "io/schema.h"

namespace plateau::core {

Field Input(const std::string& name, DType dtype, const std::vector<int64_t>& dims, bool required = true);
// An int64 "id", a string "name" and a float32 "price", one of each in a row.
Schema ProductSchema();

struct Reading {
  // A line for each batch, with each input as JSON, or "-" where it has no value: `[4,11] ["a","b"] -`.
  std::string batches;
  std::string notes;
  std::string kept;      // Each cell, and a space. Text is in single quotes.
  std::string bad_rows;  // A line for each: its place, a colon and its text.
};

// Reads `content` as a file whose name says nothing of its format.
Reading Read(std::string_view content, const Schema& schema, ReadOptions options = {},
             const std::string& encoding = "");

std::string Gzip(std::string_view bytes);

}  // namespace plateau::core
