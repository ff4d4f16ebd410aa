#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "format/crc32c.h"
#include "tests/io/reading.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

using test::Throws;

template <class T>
std::string Bytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::string Npy(std::string_view type, std::string_view shape, std::string_view data,
                std::string_view fortran = "False") {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return "\x93NUMPY" + Bytes<uint16_t>({1, static_cast<uint16_t>(header.size())}) + header + std::string(data);
}

// Both archives were written by NumPy, from id (big-endian int32), name (Unicode), price (float64) and notes.
std::string Archive(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream("tests/io/data/" + name, std::ios::binary).rdbuf();
  return content.str();
}

std::string TfRecord(const std::string& record) {
  const auto checked = [](const std::string& bytes) { return bytes + Bytes<uint32_t>({MaskCrc(Crc32c(bytes))}); };
  return checked(Bytes<uint64_t>({record.size()})) + checked(record);
}

TEST(Npy, RowsAreConvertedAndBatched) {
  const Schema schema("s", {Input("x", DType::kFloat32, {-1, 2})});
  EXPECT_EQ(Read(Npy("<f8", "(3, 2)", Bytes<double>({1, 2, 3, 4, 5, 0.1})), schema, {.batch_size = 2}).batches,
            "[[1.0,2.0],[3.0,4.0]]\n[[5.0,0.1]]");
  EXPECT_EQ(Read(Npy("|u1", "(0, 2)", ""), schema).batches, "");
  EXPECT_EQ(Read(Npy("<i8", "()", Bytes<int64_t>({7})), Schema("s", {Input("k", DType::kInt32, {})})).batches, "7");
  EXPECT_EQ(Read(Npy("|S2", "(2,)", {"a\0bc", 4}), Schema("s", {Input("x", DType::kString, {-1})})).batches,
            R"(["a","bc"])");
}

TEST(Npy, WhatCannotBeReadIsRefused) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1, 2})});
  const struct {
    std::string file;
    Code code;
    const char* message;
  } kCases[] = {
      {Npy("<f4", "(2, 2)", Bytes<float>({1, 2, 3, 4.5})), Code::kInvalidArgument,
       "row 2: input 'x': expected a whole number"},
      {Npy("<i8", "(1, 2)", Bytes<int64_t>({1, int64_t{1} << 31})), Code::kInvalidArgument, "fits int32"},
      {Npy("<i4", "(1, 3)", Bytes<int32_t>({1, 2, 3})), Code::kInvalidArgument,
       "expected the shape [2], got the shape [3]"},
      {Npy("<i4", "(1000000000000, 2)", Bytes<int32_t>({1, 2})), Code::kDataLoss, "the array is cut short"},
      {Npy("<U1", "(1, 2)", Bytes<int32_t>({'1', '2'})), Code::kInvalidArgument, "expected int32, got strings"},
      {Npy("<i4", "(2, 2)", Bytes<int32_t>({1, 2, 3, 4}), "True"), Code::kUnimplemented, "ascontiguousarray"},
      {Npy("|O", "(1, 2)", ""), Code::kUnimplemented, "pickled"},
      {Npy("<M8[s]", "(1, 2)", ""), Code::kUnimplemented, "'<M8[s]'"},
  };
  for (const auto& c : kCases) EXPECT_TRUE(Throws(c.code, c.message, [&] { Read(c.file, schema); }));
}

TEST(Npz, ArraysAreReadByName) {
  for (const char* name : {"rows.npz", "rows_compressed.npz"}) {
    const Reading reading = Read(Archive(name), ProductSchema(), {.batch_size = 2});
    EXPECT_EQ(reading.batches, "[4,11] [\"a\",\"é😀\"] [1.5,2.25]\n[18] [\"\"] [-3.0]");
    EXPECT_THAT(reading.notes, testing::HasSubstr("does not read the array 'notes'"));
  }
}

TEST(Npz, ArraysAreKept) {
  EXPECT_EQ(Read(Archive("rows.npz"), ProductSchema(), {.kept = {"id", "name"}}).kept, "4 'a' 11 'é😀' 18 '' ");
}

TEST(Npy, ABadRowCostsNoOtherRow) {
  const Reading reading = Read(Gzip(Npy("<f4", "(3, 2)", Bytes<float>({1, 2, 3.5, 4, 5, 6}))),
                               Schema("s", {Input("x", DType::kInt32, {-1, 2})}), {.skips_bad_rows = true});
  EXPECT_EQ(reading.batches, "[[1,2],[5,6]]");
  EXPECT_EQ(reading.bad_rows, "2:\n");
}

TEST(Npz, DamageIsFoundOrHarmless) {
  for (const char* name : {"rows.npz", "rows_compressed.npz"}) {
    const std::string archive = Archive(name), expected = Read(archive, ProductSchema()).batches;
    EXPECT_TRUE(Throws(Code::kDataLoss, "cut short", [&] { Read(archive.substr(0, 300), ProductSchema()); }));
    for (size_t at = 0; at < archive.size(); at += 3) {
      std::string damaged = archive;
      damaged[at] ^= 0x11;
      try {
        EXPECT_EQ(Read(damaged, ProductSchema()).batches, expected) << name << " at " << at;
      } catch (const Error& error) {
        EXPECT_NE(error.code(), Code::kInternal) << error.what();
      }
    }
  }
}

TEST(TfRecord, EachRecordIsARow) {
  const Schema schema("s", {Input("examples", DType::kString, {-1})});
  const std::string file = TfRecord("a") + TfRecord("") + TfRecord("bc");
  EXPECT_EQ(Read(file, schema, {.batch_size = 2}).batches, "[\"a\",\"\"]\n[\"bc\"]");
  EXPECT_EQ(Read(Gzip(file), schema).batches, R"(["a","","bc"])");
  EXPECT_TRUE(Throws(Code::kDataLoss, "cut short", [&] { Read(file.substr(0, file.size() - 1), schema); }));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "takes serialised examples", [&] { Read(file, ProductSchema()); }));
}

}  // namespace
}  // namespace plateau::core
