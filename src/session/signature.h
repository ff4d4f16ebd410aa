// One way to call a model, compiled at load. Any number of threads may use it at once.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "graph/signature_def.h"
#include "session/session.h"
#include "session/verdict.h"

namespace plateau::core {

class LoadedState;
struct StateUse;

struct Output {
  const TensorSpec& spec;
  Tensor tensor;
};

// The input that takes serialised tf.Examples, and the features that the graph parses out of them.
struct ExampleInput {
  size_t index;
  std::vector<ExampleFeature> features;
};

class Signature {
 public:
  // A Model makes signatures, and must outlive them.
  Signature(const LoadedState& state, SignatureDef definition, std::span<const int32_t> targets = {});
  Signature(Signature&&) noexcept;
  ~Signature();

  // With the dtypes that the graph has, its shapes where it contradicts the declared ones, and all that Plateau knows
  // of defaults and rows.
  const SignatureDef& definition() const { return definition_; }
  const std::string& key() const { return definition_.key; }

  // Whether a call may change the answers of later ones, so that calls must keep their order to give the same answers.
  bool depends_on_order() const { return depends_on_order_; }

  // As things stand now: a host may run a restore op or an initialiser after the load.
  Verdict verdict() const;
  // Throws the verdict's obstacles.
  void RequireRunnable() const;
  // Throws only the obstacles that no call could get past. The dtypes in the definition may be wrong unless it returns.
  void RequireCompiled() const;

  std::optional<size_t> FindInput(std::string_view key) const;
  Error NoSuchInput(std::string_view key) const;
  // INVALID_ARGUMENT lists the keys that exist.
  const TensorSpec& FindOutput(std::string_view key) const;
  std::optional<ExampleInput> FindExampleInput() const;

  // Takes one input and one result for each in the definition, in its order. An input that is null or has no value is
  // left out, which is INVALID_ARGUMENT unless it has a default or is a placeholder that the outputs do not need.
  void Run(std::span<const Tensor* const> inputs, std::span<Tensor> results, const RunOptions& options = {}) const;
  // The same for the outputs that `keys` names, or for all if it is empty. The others are not computed, so cannot fail.
  std::vector<Output> Call(std::span<const Tensor> inputs, std::span<const std::string_view> keys = {},
                           const RunOptions& options = {}) const;

  // What a call feeds to the graph for each of its inputs: the signature's default for one that is left out, and null
  // where the graph has the default or another key has given the same tensor.
  std::vector<const Tensor*> Feeds(std::span<const Tensor> inputs) const;

 private:
  void DescribeInputs(const Graph& graph);
  void Examine(const Graph& graph, const CallSpec& call);
  void ExcuseBranchesOffTheDefaults(const Graph& graph);
  std::vector<const Tensor*> Feeds(std::span<const Tensor* const> inputs) const;
  void RunPart(std::span<const Tensor* const> inputs, std::span<const Endpoint> fetches, std::span<Tensor> results,
               const RunOptions& options) const;
  Error CannotRun(Error error) const;
  Error Missing(size_t input) const;

  // What the signature needs to know of each input to complete a call.
  struct Input {
    size_t first_of_tensor;  // The first input that names the same tensor, which is usually this one.
    bool is_placeholder;
    Tensor default_value;
  };

  const LoadedState* state_;
  SignatureDef definition_;
  std::map<std::string, size_t, std::less<>> input_by_key_;
  std::vector<Input> inputs_;
  std::vector<Endpoint> feeds_;
  std::vector<Endpoint> fetches_;
  bool has_shared_inputs_ = false;
  bool depends_on_order_ = true;
  Callable callable_;                // Empty if the signature does not compile.
  std::vector<Obstacle> obstacles_;  // Those that nothing can remove.
  std::vector<StateUse> unmet_;      // What it needs, and the load did not provide.
};

}  // namespace plateau::core
