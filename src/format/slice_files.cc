// TensorFlow's first checkpoint format. Each file is a sorted table of TensorProtos, with their list under the key "".
#include <map>

#include "format/checkpoint.h"
#include "format/proto_reader.h"
#include "format/slice_file_fields.h"
#include "format/sorted_table.h"
#include "format/tensor_proto.h"

namespace plateau::core {
namespace {

using namespace slice_file;

class SliceFiles final : public Checkpoint {
 public:
  SliceFiles(const std::string& pattern, PathResolver resolve, const Account& account) : Checkpoint(pattern) {
    for (const std::string& path : MatchFiles(pattern, resolve)) {
      SortedTable& file = *files_.emplace_back(std::make_unique<SortedTable>(resolve(path), account));
      const std::optional<std::string_view> record = file.Find("");
      if (!record) throw DataLoss("{}: the file does not list its tensors", file.path());
      for (ProtoReader field(FindBytes(*record, kMeta)); field.Next(kTensor);) AddTensor(field.Bytes());
    }
  }

 private:
  void AddTensor(std::string_view meta) {
    const std::string name(FindBytes(meta, kName));
    const Entry declared{DTypeFromProto(FindInt(meta, kDType)), DecodeShape(FindBytes(meta, kShape))};
    Entry& entry = entries_.emplace(name, declared).first->second;
    if (entry.dtype != declared.dtype || entry.shape != declared.shape) {
      throw InvalidArgument("the files disagree on the dtype or shape of '{}'", name);
    }
    for (ProtoReader field(meta); field.Next(kSlice);) {
      entry.pieces.push_back(
          {DecodeTensorSlice(field.Bytes(), entry.shape), TensorSliceKey(name, field.Bytes()), files_.size() - 1});
    }
  }

  std::vector<std::string> Names() override {
    std::vector<std::string> names;
    for (const auto& [name, entry] : entries_) names.push_back(name);
    return names;
  }

  std::optional<Entry> Find(std::string_view name) override {
    const auto found = entries_.find(name);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

  void ReadPiece(const Piece& piece, Tensor& out) override {
    SortedTable& file = *files_[piece.file];
    const std::optional<std::string_view> record = file.Find(piece.key);
    if (!record) throw DataLoss("{}: one of the slices is missing", file.path());
    DecodeTensorValues(FindBytes(FindBytes(*record, kData), kValues), out);
  }

  std::vector<std::unique_ptr<SortedTable>> files_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace

std::unique_ptr<Checkpoint> OpenSliceFiles(const std::string& pattern, PathResolver resolve, const Account& account) {
  return std::make_unique<SliceFiles>(pattern, resolve, account);
}

}  // namespace plateau::core
