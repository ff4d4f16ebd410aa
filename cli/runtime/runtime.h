// One interface to Plateau and to another TensorFlow library, so that both can be given the same calls.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/model/chosen_model.h"

namespace plateau::core {

struct Call {
  // Feeds `batch` to the signature's inputs, and fetches all of its outputs.
  static Call Of(const Signature& signature, const Batch& batch);

  std::vector<std::string> feeds;
  std::vector<Tensor> values;
  std::vector<std::string> fetches;
  std::vector<std::string> targets;
  int64_t timeout_ms = 0;
  bool on_new_thread = false;
  bool results_wanted = true;
};

struct Answer {
  std::optional<Error> error;
  std::vector<Tensor> results;
  double seconds = 0;  // Within the library.
};

class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual std::string name() const = 0;
  virtual pid_t pid() const = 0;

  // Each thread passes its own `caller` number. A failed call is returned as an Answer. This throws only if the runtime
  // itself is lost, for example because its process crashed.
  virtual Answer Run(int caller, const Call& call) = 0;
  // Adds nodes to the graph. `shared_tensors` names the existing tensors that the new nodes read.
  virtual void Extend(const std::string& graph_def, const std::vector<std::string>& shared_tensors) = 0;
  // Closes the model and loads it again.
  virtual void Reload(int caller) = 0;
};

// Loads the model into this process.
std::unique_ptr<Runtime> StartPlateau(const ModelChoice& choice);
// Loads it into a library with TensorFlow's C API, in a child process.
std::unique_ptr<Runtime> StartLibrary(const std::string& library, const Model& model, int callers);

}  // namespace plateau::core
