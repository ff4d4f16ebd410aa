#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "tensor/tensor.h"

namespace plateau::core {

class Checkpoint;

// A checkpoint that the host opens for itself, wherever it lies. Safe on any thread.
class CheckpointReader {
 public:
  struct Saved {
    std::string name;
    DType dtype;
    Shape shape;
  };

  // Takes what a saver's restore op is fed, such as "model/variables/variables".
  explicit CheckpointReader(const std::string& prefix);
  ~CheckpointReader();

  // In the order of their names.
  const std::vector<Saved>& tensors() const { return tensors_; }
  // For these two a missing tensor is NOT_FOUND.
  const Saved& Find(std::string_view name) const;
  Tensor Read(std::string_view name);

 private:
  Mutex mutex_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::vector<Saved> tensors_;
};

}  // namespace plateau::core
