// Reading saved variables: tensor bundles, and the single-file format that came before them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/file_pattern.h"
#include "format/tensor_slice.h"

namespace plateau::core {

// Damage is DATA_LOSS, and a file that is cut short OUT_OF_RANGE. One thread uses a checkpoint at a time.
class Checkpoint {
 public:
  // `resolve` sees the path of each file, and must outlive the checkpoint. Buffers are charged to `account`.
  // `prefix` is a bundle's name without ".index", or else a pattern for files of the old format.
  static std::unique_ptr<Checkpoint> Open(const std::string& prefix, PathResolver resolve, const Account& account);

  virtual ~Checkpoint() = default;

  // The whole tensor, or the part that `shape_and_slice` gives, however it was partitioned when it was saved.
  // A missing tensor is NOT_FOUND, and one of another dtype or shape INVALID_ARGUMENT.
  Tensor Read(std::string_view name, std::string_view shape_and_slice, DType dtype, const Account& account);

  struct Listed {
    std::string name;
    DType dtype;
    Shape shape;
  };
  // Every tensor, in the order of their names.
  std::vector<Listed> List();

 protected:
  // A slice that is stored as one run of elements.
  struct Piece {
    TensorSlice slice;
    std::string key;
    size_t file = 0;  // For a format whose files each have their own keys.
  };
  struct Entry {
    DType dtype = DType::kInvalid;
    Shape shape;
    std::vector<Piece> pieces;
  };

  explicit Checkpoint(std::string prefix) : prefix_(std::move(prefix)) {}
  const std::string& prefix() const { return prefix_; }

  // These three may report damage as INVALID_ARGUMENT.
  virtual std::vector<std::string> Names() = 0;
  virtual std::optional<Entry> Find(std::string_view name) = 0;
  // `out` has the piece's shape and the entry's dtype.
  virtual void ReadPiece(const Piece& piece, Tensor& out) = 0;

 private:
  void Assemble(const Entry& entry, const TensorSlice& wanted, Tensor& out, const Account& account);

  std::string prefix_;
};

std::unique_ptr<Checkpoint> OpenTensorBundle(const std::string& prefix, PathResolver resolve, const Account& account);
std::unique_ptr<Checkpoint> OpenSliceFiles(const std::string& pattern, PathResolver resolve, const Account& account);

}  // namespace plateau::core
