#include "format/checkpoint.h"

#include "base/arithmetic.h"
#include "format/file.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

// Runs `read`, in which whatever is malformed is the file's fault and not the caller's.
template <class Read>
auto BlameFile(std::string_view prefix, std::string_view name, const Read& read) {
  try {
    return read();
  } catch (Error& error) {
    if (error.code() == Code::kInvalidArgument) throw DataLoss("tensor '{}': {}: {}", name, prefix, error.message());
    error.Prepend(fmt::format("tensor '{}'", name));
    throw;
  }
}

// Whether `part` is whole rows of `slice`, and so consecutive elements of it.
bool IsRowsOf(const TensorSlice& part, const TensorSlice& slice) {
  return part.shape.rank() > 0 && part.shape.WithDim(0, slice.shape[0]) == slice.shape;
}

}  // namespace

std::unique_ptr<Checkpoint> Checkpoint::Open(const std::string& prefix, PathResolver resolve, const Account& account) {
  const bool is_bundle = IsFile(resolve(prefix + ".index")) || MatchFiles(prefix, resolve).empty();
  try {
    return is_bundle ? OpenTensorBundle(prefix, resolve, account) : OpenSliceFiles(prefix, resolve, account);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw DataLoss("{}: {}", prefix, error.message());
  }
}

std::vector<Checkpoint::Listed> Checkpoint::List() {
  std::vector<Listed> tensors;
  for (const std::string& name : BlameFile(prefix_, "", [&] { return Names(); })) {
    if (const std::optional<Entry> entry = BlameFile(prefix_, name, [&] { return Find(name); }))
      tensors.push_back({name, entry->dtype, entry->shape});
  }
  return tensors;
}

Tensor Checkpoint::Read(std::string_view name, std::string_view shape_and_slice, DType dtype, const Account& account) {
  const std::optional<Entry> entry = BlameFile(prefix_, name, [&] { return Find(name); });
  if (!entry) throw NotFound("the checkpoint {} has no tensor '{}'", prefix_, name);
  if (entry->dtype != dtype) {
    throw InvalidArgument("tensor '{}': expected {}, but the checkpoint has {}", name, dtype, entry->dtype);
  }
  if (IsHandle(dtype)) throw Unimplemented("tensor '{}': saved values of dtype {}", name, dtype);

  const TensorSlice wanted =
      shape_and_slice.empty() ? TensorSlice(entry->shape) : ParseShapeAndSlice(shape_and_slice, entry->shape);
  int64_t covered = 0;
  for (const Piece& piece : entry->pieces) {
    if (const auto part = piece.slice.IntersectedWith(wanted)) covered = CheckedAdd(covered, part->shape.size());
  }
  if (covered != wanted.shape.size()) {
    throw InvalidArgument("tensor '{}': expected {} elements, but the checkpoint's slices hold {} of them", name,
                          wanted.shape.size(), covered);
  }
  Tensor out = Tensor::Allocate(account, dtype, wanted.shape);
  BlameFile(prefix_, name, [&] { Assemble(*entry, wanted, out, account); });
  return out;
}

void Checkpoint::Assemble(const Entry& entry, const TensorSlice& wanted, Tensor& out, const Account& account) {
  // Slices that overlap would leave gaps.
  if (entry.pieces.size() > 1) FillZeros(out);
  for (const Piece& piece : entry.pieces) {
    const std::optional<TensorSlice> part = piece.slice.IntersectedWith(wanted);
    if (!part) continue;
    if (piece.slice == wanted) {
      ReadPiece(piece, out);
    } else if (*part == piece.slice && IsRowsOf(*part, wanted)) {
      Tensor rows = out;
      rows.Narrow((part->start[0] - wanted.start[0]) * (out.size() / out.dim(0)), part->shape);
      ReadPiece(piece, rows);
    } else {
      Tensor saved = Tensor::Allocate(account, entry.dtype, piece.slice.shape);
      ReadPiece(piece, saved);
      CopySlice(*part, saved, piece.slice, out, wanted);
    }
  }
}

}  // namespace plateau::core
