// The checkpoint format since TensorFlow 0.12: PREFIX.index describes each tensor, and PREFIX.data-* hold the bytes.
#include <algorithm>

#include "format/bundle_fields.h"
#include "format/checkpoint.h"
#include "format/crc32c.h"
#include "format/file_kind.h"
#include "format/proto_reader.h"
#include "format/sorted_table.h"
#include "format/tensor_proto.h"
#include "memory/pages.h"

namespace plateau::core {
namespace {

using namespace bundle;

// Where the bytes of a tensor are.
struct Stored {
  explicit Stored(std::string_view entry)
      : shard(FindInt(entry, kShard)), offset(FindInt(entry, kOffset)), size(FindInt(entry, kSize)) {
    for (ProtoReader field(entry); field.Next(kCrc);) masked_crc = field.Fixed<uint32_t>();
  }

  // Strings take a byte each at least.
  void CheckHolds(DType dtype, const Shape& shape) const {
    const size_t width = ElementSize(dtype);
    if (width == 0) throw Unimplemented("saved values of dtype {}", dtype);
    if (IsPlain(dtype) ? size % width == 0 && size / width == shape.size() : size >= shape.size()) return;
    throw InvalidArgument("{} bytes do not make a {}{}", size, dtype, shape);
  }

  int64_t shard;
  uint64_t offset;
  uint64_t size;
  uint32_t masked_crc = 0;
};

// Each of these returns the CRC.

uint32_t ReadPlain(const File& file, const Stored& stored, Tensor& out) {
  constexpr uint64_t kStep = 256 << 10;  // Small enough to be checked while it is in the cache.
  char* const bytes = reinterpret_cast<char*>(out.mutable_bytes());
  uint32_t crc = 0;
  for (uint64_t done = 0; done < stored.size; done += kStep) {
    const size_t size = std::min(kStep, stored.size - done);
    Prefault(bytes + done, size);
    file.Read(stored.offset + done, bytes + done, size);
    crc = Crc32c({bytes + done, size}, crc);
  }
  NormalizeBools(out);
  return crc;
}

// The lengths as varints, four bytes of checksum, and the text.
uint32_t ReadStrings(const File& file, const Stored& stored, Tensor& out, const Account& account) {
  ChargedString bytes(stored.size, '\0', account);
  file.Read(stored.offset, bytes.data(), bytes.size());
  std::string_view lengths = bytes, text = bytes;
  uint32_t crc = 0;
  for (int64_t i = 0; i < out.size(); ++i) crc = CrcWithLength(TakeVarint(text), crc);
  crc = Crc32c(text, crc);
  TakeFixed<uint32_t>(text);
  for (int64_t i = 0; i < out.size(); ++i) out.SetString(i, TakeBytes(text, TakeVarint(lengths)));
  return crc;
}

class TensorBundle final : public Checkpoint {
 public:
  TensorBundle(const std::string& prefix, PathResolver resolve, const Account& account)
      : Checkpoint(prefix), resolve_(resolve), account_(account), index_(Locate(".index"), account) {
    const std::optional<std::string_view> header = index_.Find("");
    if (!header) throw DataLoss("{}: the index has no header", index_.path());
    shard_count_ = FindInt(*header, kShardCount);
    if (FindInt(*header, kBigEndian) != 0) throw Unimplemented("{} was saved on a big-endian machine", prefix);
    if (const int64_t needed = FindInt(FindBytes(*header, kVersion), kMinConsumer); needed > kFormatVersion) {
      throw Unimplemented("{} needs version {} of the checkpoint format", prefix, needed);
    }
  }

 private:
  std::vector<std::string> Names() override {
    std::vector<std::string> names;
    index_.ForEach([&](std::string_view key, std::string_view) {
      // The header has no key, and the key of a slice starts with a zero.
      if (!key.empty() && key[0] != '\0') names.emplace_back(key);
    });
    return names;
  }

  std::optional<Entry> Find(std::string_view name) override {
    const std::optional<std::string_view> proto = name.empty() ? std::nullopt : index_.Find(name);
    if (!proto) return std::nullopt;
    Entry entry{DTypeFromProto(FindInt(*proto, kDType)), DecodeShape(FindBytes(*proto, kShape))};
    for (ProtoReader field(*proto); field.Next(kSlice);) {
      entry.pieces.push_back({DecodeTensorSlice(field.Bytes(), entry.shape), TensorSliceKey(name, field.Bytes())});
    }
    if (entry.pieces.empty()) {
      entry.pieces.push_back({TensorSlice(entry.shape), std::string(name)});
      // The size is checked against the file here, before the caller allocates memory for it.
      const Stored stored(*proto);
      stored.CheckHolds(entry.dtype, entry.shape);
      if (entry.shape.size() > 0) Shard(stored);
    }
    return entry;
  }

  void ReadPiece(const Piece& piece, Tensor& out) override {
    const std::optional<std::string_view> proto = index_.Find(piece.key);
    if (!proto) throw NotFound("{}: one of the slices is missing", index_.path());
    const Stored stored(*proto);
    stored.CheckHolds(out.dtype(), out.shape());
    const File& file = Shard(stored);
    try {
      const uint32_t crc =
          IsPlain(out.dtype()) ? ReadPlain(file, stored, out) : ReadStrings(file, stored, out, account_);
      if (MaskCrc(crc) != stored.masked_crc) throw InvalidArgument("the checksum does not match");
    } catch (const Error& error) {
      if (error.code() != Code::kInvalidArgument) throw;
      if (const std::optional<std::string> pointer = ExplainLfsPointer(file)) throw DataLoss("{}", *pointer);
      throw DataLoss("{}: the {} bytes at offset {} are damaged, or belong to another save: {}", file.path(),
                     stored.size, stored.offset, error.message());
    }
  }

  // The file that holds `stored`. One is open at a time, since there may be thousands.
  const File& Shard(const Stored& stored) {
    if (stored.shard < 0 || stored.shard >= shard_count_) {
      throw InvalidArgument("expected a shard below {}, got {}", shard_count_, stored.shard);
    }
    if (!shard_ || shard_number_ != stored.shard) {
      shard_.emplace(Locate(ShardSuffix(stored.shard, shard_count_)));
      shard_number_ = stored.shard;
    }
    try {
      shard_->CheckRange(stored.offset, stored.size);
    } catch (const Error&) {
      if (const std::optional<std::string> pointer = ExplainLfsPointer(*shard_)) throw OutOfRange("{}", *pointer);
      throw;
    }
    return *shard_;
  }

  std::string Locate(const std::string& suffix) const {
    std::string path = resolve_(prefix() + suffix);
    if (IsFile(path)) return path;
    throw NotFound("the checkpoint file {} is missing. The model may be only partly copied: copy it again", path);
  }

  const PathResolver resolve_;
  const Account account_;
  SortedTable index_;
  int64_t shard_count_ = 0;
  std::optional<File> shard_;
  int64_t shard_number_ = 0;
};

}  // namespace

std::unique_ptr<Checkpoint> OpenTensorBundle(const std::string& prefix, PathResolver resolve, const Account& account) {
  return std::make_unique<TensorBundle>(prefix, resolve, account);
}

}  // namespace plateau::core
