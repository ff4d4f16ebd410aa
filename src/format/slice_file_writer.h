// Writing checkpoints in TensorFlow's first format, which is one file.
#pragma once

#include <string>
#include <string_view>

#include "format/output_file.h"
#include "format/sorted_table.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Holds a copy of every tensor until Finish. An earlier file of the same name stays as it is until then.
class SliceFileWriter {
 public:
  // `resolve` sees the path, whose folder must exist. `account` must outlive the writer.
  SliceFileWriter(const std::string& path, PathResolver resolve, const Account& account);

  // With `shape_and_slice`, the tensor is that part of a larger one. All parts of one name must come in a row.
  // A repeated name or part is INVALID_ARGUMENT.
  void Add(std::string_view name, std::string_view shape_and_slice, const Tensor& tensor);
  void Finish();

 private:
  void Declare(std::string_view name, DType dtype, const Shape& whole, std::string_view slice);
  void EndDeclaration();

  const Account& account_;
  StagedFile file_;
  TableEntries records_{account_};
  ChargedString declarations_{account_};
  // The tensor whose parts are being added.
  ChargedString name_{account_};
  ChargedString head_{account_};
  ChargedString slices_{account_};
};

}  // namespace plateau::core
