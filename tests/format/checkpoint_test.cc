// What the oracle's checkpoints cannot show: compressed blocks, and the messages for damage.
#include "format/checkpoint.h"

#include <snappy.h>

#include <map>

#include "format/crc32c.h"
#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "tests/format/format_test.h"

namespace plateau::core {
namespace {

using namespace std::string_view_literals;
using Entries = std::map<std::string, std::string>;

template <class T>
std::string Bytes(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

// Appends a compressed block with a restart at every third entry, and returns its handle.
std::string AppendBlock(const Entries& entries, std::string& file) {
  ProtoWriter block;
  std::string restarts, previous;
  for (int i = 0; const auto& [key, value] : entries) {
    if (i++ % 3 == 0) {
      restarts += Bytes<uint32_t>(block.bytes().size());
      previous.clear();
    }
    const size_t shared = std::ranges::mismatch(key, previous).in1 - key.begin();
    block.Varint(shared).Varint(key.size() - shared).Varint(value.size()).Raw(key.substr(shared)).Raw(value);
    previous = key;
  }
  block.Raw(restarts).Raw(Bytes<uint32_t>(restarts.size() / 4));
  std::string stored;
  snappy::Compress(block.bytes().data(), block.bytes().size(), &stored);
  std::string handle = ProtoWriter().Varint(file.size()).Varint(stored.size()).Take();
  stored += '\1';
  file += stored + Bytes(MaskCrc(Crc32c(stored)));
  return handle;
}

std::string BuildTable(const Entries& entries) {
  std::string file;
  Entries index, block;
  for (const auto& [key, value] : entries) {
    block[key] = value;
    if (block.size() == 10 || key == entries.rbegin()->first) index[key] = AppendBlock(std::exchange(block, {}), file);
  }
  std::string footer = std::string(2, '\0') + AppendBlock(index, file);
  footer.resize(40);
  return file + footer + Bytes<uint64_t>(0xdb4775248b80fb57);
}

// The tensor "v<i>" is the int32 scalar i.
class CheckpointTest : public FormatTest {
 protected:
  static constexpr int kCount = 95;
  static constexpr const char* kData = "c.data-00000-of-00001";

  CheckpointTest() {
    for (int32_t i = 0; i < kCount; ++i) {
      entries_[fmt::format("v{}", i)] =
          ProtoWriter().Int(1, 3).Int(4, std::ssize(data_)).Int(5, 4).Fixed(6, MaskCrc(Crc32c(Bytes(i)))).Take();
      data_ += Bytes(i);
    }
    folder_.Write("c.index", BuildTable(entries_));
    folder_.Write(kData, data_);
  }

  int32_t Read(std::string_view name, std::string_view slice = "") {
    const auto anywhere = [](std::string_view path) { return std::string(path); };
    return Checkpoint::Open("c", anywhere, account_)->Read(name, slice, DType::kInt32, account_).Values<int32_t>()[0];
  }

  Entries entries_ = {{"", ProtoWriter().Int(1, 1).Take()}};
  std::string data_;
};

TEST_F(CheckpointTest, FindsEveryKeyInCompressedBlocks) {
  for (int i = 0; i < kCount; ++i) EXPECT_EQ(Read(fmt::format("v{}", i)), i);
  for (const char* name : {"", "a", "v", "v10x", "w"})
    EXPECT_TRUE(Throws(Code::kNotFound, "no tensor", [&] { Read(name); }));
}

TEST_F(CheckpointTest, NamesTheFileAndOffsetOfDamage) {
  const std::string index = BuildTable(entries_), pointer = "version https://git-lfs.github.com/spec/v1\n";
  const auto index_with = [&](const ProtoWriter& more) {
    Entries entries = entries_;
    entries["v20"] += more.bytes();
    return BuildTable(entries);
  };
  const struct {
    std::string file, content;
    Code code;
    const char* message;
  } kCases[] = {
      {kData, data_.substr(0, 82), Code::kOutOfRange, "00001: expected 4 bytes at offset 80, but the file ends at 82"},
      {kData, std::string(400, 'x'), Code::kDataLoss, "00001: the 4 bytes at offset 80 are damaged"},
      {kData, pointer, Code::kOutOfRange, "git lfs pull"},
      {"c.index", pointer, Code::kDataLoss, "git lfs pull"},
      {"c.index", index.substr(0, 500), Code::kDataLoss, "partly copied"},
      {"c.index", "x" + index.substr(1), Code::kDataLoss, "c.index: damaged at offset 0"},
      {"c.index", index_with(ProtoWriter().Int(3, 1)), Code::kDataLoss, "expected a shard below 1"},
      {"c.index", index_with(ProtoWriter().Int(4, -2)), Code::kOutOfRange, "the file ends"},
      {"c.index", index_with(ProtoWriter().Bytes(2, EncodeShape(PartialShape(Shape{int64_t{1} << 40})))),
       Code::kDataLoss, "4 bytes do not make"},
  };
  for (const auto& c : kCases) {
    folder_.Write("c.index", index);
    folder_.Write(kData, data_);
    folder_.Write(c.file, c.content);
    EXPECT_TRUE(Throws(c.code, c.message, [&] { Read("v20"); }));
  }
}

TEST(TensorSlice, RefusesSlicesThatDoNotFit) {
  for (const char* text :
       {"4 3", "4 3 -", "4 3 -:-:-", "4 3 3,2:-", "4 3 -1,2:-", "4 3 a:-", "4 2 -:-", "4 3 1,9223372036854775807:-"}) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, text, [&] { ParseShapeAndSlice(text, {4, 3}); }));
  }
}

TEST(TensorSlice, KeysSortAsTheirStartsDo) {
  std::string previous;
  for (int bit = 0; bit < 63; ++bit) {
    const std::string key =
        TensorSliceKey("v", ProtoWriter().Bytes(1, ProtoWriter().Int(1, int64_t{1} << bit).bytes()).bytes());
    EXPECT_LT(std::exchange(previous, key), key);
  }
  EXPECT_EQ(previous, "\0v\0\1\1\1\xff\xc0\x40\0\0\0\0\0\0\0\x7f"sv);
}

TEST(Crc32c, BothWaysGiveTheStandardValue) {
  EXPECT_EQ(PortableCrc32c("123456789"), 0xe3069283);
  for (std::string bytes; bytes.size() < 40; bytes += static_cast<char>(bytes.size() * 37)) {
    EXPECT_EQ(Crc32c(bytes, Crc32c("123")), PortableCrc32c("123" + bytes));
  }
}

TEST(Crc32c, BothWaysAgreeOnLongInputs) {
  std::string bytes(100'000, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i * i >> 5);
  for (const size_t size : {24'575, 24'576, 24'577, 49'152, 99'999}) {
    const std::string_view part = std::string_view(bytes).substr(1, size);
    EXPECT_EQ(Crc32c(part, 7), PortableCrc32c(part, 7)) << size;
  }
}

}  // namespace
}  // namespace plateau::core
