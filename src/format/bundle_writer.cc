#include "format/bundle_writer.h"

#include <cstdio>

#include "format/bundle_fields.h"
#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "format/tensor_slice.h"

namespace plateau::core {
namespace {

using namespace bundle;

ProtoWriter DescribeTensor(DType dtype, const Shape& shape) {
  ProtoWriter entry;
  entry.Int(kDType, static_cast<int64_t>(dtype)).Bytes(kShape, EncodeShape(PartialShape(shape)));
  return entry;
}

bool IsPartitioned(std::string_view entry) { return ProtoReader(entry).Next(kSlice); }

// Only the entry of a partitioned tensor may come again, and then adds its slices to those that are known.
void AddEntry(std::string_view key, std::string_view entry, TableEntries& index) {
  const Account& account = index.get_allocator().account();
  const auto [place, is_new] = index.try_emplace(ChargedString(key, account), entry, account);
  if (is_new) return;
  ChargedString& known = place->second;
  if (!IsPartitioned(known) || !IsPartitioned(entry)) throw InvalidArgument("the tensor '{}' is saved twice", key);
  if (FindInt(known, kDType) != FindInt(entry, kDType) ||
      DecodeShape(FindBytes(known, kShape)) != DecodeShape(FindBytes(entry, kShape))) {
    throw InvalidArgument("the slices of the tensor '{}' disagree on its dtype or shape", key);
  }
  for (ProtoReader field(entry); field.Next(kSlice);) known += field.raw();
}

void WriteIndex(TableEntries& index, int64_t shard_count, OutputFile& file) {
  const std::string version = ProtoWriter().Int(kProducer, kFormatVersion).Take();
  AddEntry("", ProtoWriter().Int(kShardCount, shard_count).Bytes(kVersion, version).bytes(), index);
  WriteSortedTable(index, file);
}

// Each of these returns the CRC.
uint32_t WritePlain(const Tensor& tensor, OutputFile& file) {
  const std::string_view bytes(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  file.Write(bytes);
  return Crc32c(bytes);
}

uint32_t WriteStrings(const Tensor& tensor, OutputFile& file, const Account& account) {
  constexpr size_t kBufferSize = 64 << 10;
  ChargedString buffer(account);
  const auto put = [&](std::string_view bytes) {
    buffer += bytes;
    if (buffer.size() < kBufferSize) return;
    file.Write(buffer);
    buffer.clear();
  };
  uint32_t crc = 0;
  for (const std::string_view text : tensor.Values<String>()) {
    char varint[kMaxVarintSize];
    put({varint, PutVarint(varint, text.size())});
    crc = CrcWithLength(text.size(), crc);
  }
  const auto put_checked = [&](std::string_view bytes) {
    put(bytes);
    crc = Crc32c(bytes, crc);
  };
  const uint32_t of_lengths = MaskCrc(crc);
  put_checked({reinterpret_cast<const char*>(&of_lengths), sizeof(of_lengths)});
  for (const std::string_view text : tensor.Values<String>()) put_checked(text);
  file.Write(buffer);
  return crc;
}

std::string WithShard(std::string_view entry, int64_t shard) {
  ProtoWriter moved;
  for (ProtoReader field(entry); field.Next();) {
    if (field.number() != kShard) moved.Raw(field.raw());
    if (field.number() == kShape && shard != 0) moved.Int(kShard, shard);
  }
  return moved.Take();
}

// Adds the entries of a bundle to `index`, and the paths of its data files to `shards`.
void Gather(const std::string& prefix, PathResolver resolve, TableEntries& index,
            ChargedVector<ChargedString>& shards) {
  const Account& account = index.get_allocator().account();
  SortedTable table(resolve(prefix + ".index"), account);
  const std::optional<std::string_view> header = table.Find("");
  if (!header) throw DataLoss("{}: the index has no header", table.path());
  const int64_t first = std::ssize(shards), count = FindInt(*header, kShardCount);
  for (int64_t shard = 0; shard < count; ++shard) {
    shards.emplace_back(File(resolve(prefix + ShardSuffix(shard, count))).path(), account);
  }
  table.ForEach([&](std::string_view key, std::string_view entry) {
    if (key.empty()) return;
    const int64_t shard = FindInt(entry, kShard);
    if (shard < 0 || shard >= count)
      throw DataLoss("{}: expected a shard below {}, got {}", table.path(), count, shard);
    AddEntry(key, WithShard(entry, first + shard), index);
  });
}

}  // namespace

BundleWriter::BundleWriter(std::string prefix, PathResolver resolve, const Account& account)
    : prefix_(std::move(prefix)),
      resolve_(resolve),
      account_(account),
      data_(prefix_ + ShardSuffix(0, 1), resolve),
      index_(account) {}

void BundleWriter::Add(std::string_view name, std::string_view shape_and_slice, const Tensor& tensor) {
  if (name.empty()) throw InvalidArgument("the name of a tensor is empty");
  if (IsHandle(tensor.dtype())) throw Unimplemented("saving the {} tensor '{}'", tensor.dtype(), name);
  if (shape_and_slice.empty()) return Store(name, tensor);
  const ShapeAndSlice part(shape_and_slice);
  if (part.slice.shape != tensor.shape()) {
    throw InvalidArgument("the slice '{}' of '{}': expected shape {}, got {}", shape_and_slice, name, part.slice.shape,
                          tensor.shape());
  }
  if (part.whole == tensor.shape()) return Store(name, tensor);
  AddEntry(name, DescribeTensor(tensor.dtype(), part.whole).Bytes(kSlice, part.proto).bytes(), index_);
  Store(TensorSliceKey(name, part.proto), tensor);
}

void BundleWriter::Store(std::string_view key, const Tensor& tensor) {
  const auto offset = static_cast<int64_t>(data_.written());
  const uint32_t crc = IsPlain(tensor.dtype()) ? WritePlain(tensor, data_) : WriteStrings(tensor, data_, account_);
  ProtoWriter entry = DescribeTensor(tensor.dtype(), tensor.shape());
  if (offset != 0) entry.Int(kOffset, offset);
  if (const auto size = static_cast<int64_t>(data_.written()) - offset; size != 0) entry.Int(kSize, size);
  AddEntry(key, entry.Fixed(kCrc, MaskCrc(crc)).bytes(), index_);
}

void BundleWriter::Finish() {
  StagedFile index_file(prefix_ + ".index", resolve_);
  WriteIndex(index_, 1, index_file);
  data_.Commit();
  index_file.Commit();
}

void MergeBundles(std::span<const std::string_view> sources, const std::string& destination, PathResolver resolve,
                  const Account& account) {
  TableEntries index(account);
  ChargedVector<ChargedString> shards(account);
  for (const std::string_view source : sources) Gather(std::string(source), resolve, index, shards);
  const int64_t count = std::ssize(shards);
  StagedFile index_file(destination + ".index", resolve);
  WriteIndex(index, count, index_file);

  for (int64_t shard = 0; shard < count; ++shard) {
    RenameFile(std::string(shards[shard]), resolve(destination + ShardSuffix(shard, count)));
  }
  // The sources' indexes are removed before the new index gets its name, which may be the same as one of theirs.
  for (const std::string_view source : sources) std::remove(resolve(std::string(source) + ".index").c_str());
  index_file.Commit();
}

}  // namespace plateau::core
