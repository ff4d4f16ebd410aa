#include "exec/prelude.h"

#include "tensor/copy.h"

namespace plateau::core {

// Computes only what no other plan holds already, and frees each intermediate value after its last use.
class Prelude::Evaluation {
 public:
  Evaluation(Prelude& prelude, Run& run)
      : prelude_(prelude),
        nodes_(prelude.nodes_),
        run_(run),
        states_(nodes_.size()),
        is_nested_(std::exchange(run.is_in_prelude, true)) {}
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;
  ~Evaluation() { run_.is_in_prelude = is_nested_; }

  void Evaluate(Values& values) {
    for (uint32_t id = 0; id < nodes_.size(); ++id) WorkOutRecipe(id);
    std::vector<Recipe> recipes;
    recipes.reserve(prelude_.exports_.size());
    for (const Source& source : prelude_.exports_) recipes.push_back(RecipeFor(source));
    // The prelude of a function that another prelude calls must not wait, since that one has claims.
    DerivedStore::Claim claim(prelude_.store_);
    values.shares = claim.FindOrClaim(recipes, /*waits=*/!is_nested_);

    for (uint32_t i = 0; i < recipes.size(); ++i) {
      if (values.shares[i]) continue;
      State& state = states_[prelude_.exports_[i].node];
      ++state.readers;
      state.exports.push_back(i);
    }
    for (size_t id = nodes_.size(); id-- > 0;) {
      if (!IsPending(id)) continue;
      for (const Source& input : nodes_[id].inputs) ++states_[input.node].readers;
    }
    for (uint32_t id = 0; id < nodes_.size(); ++id) {
      if (IsPending(id)) {
        Compute(id);
        for (const Source& input : nodes_[id].inputs) {
          if (--states_[input.node].readers == 0) states_[input.node].outputs.clear();
        }
      }
      for (const uint32_t i : states_[id].exports) values.shares[i] = Publish(prelude_.exports_[i]);
    }
    values.tensors.reserve(values.shares.size());
    for (const DerivedStore::Share& share : values.shares) values.tensors.push_back(*share);
  }

 private:
  struct State {
    Recipe recipe;
    std::vector<Tensor> outputs;
    std::vector<uint32_t> exports;  // Those that are to be computed.
    int readers = 0;
  };

  bool IsPending(size_t id) const { return states_[id].readers > 0 && states_[id].outputs.empty(); }
  Recipe RecipeFor(const Source& source) const { return Combine(states_[source.node].recipe, {source.output, 0}); }

  // A variable is watched before it is read, so a value is never older than the version in its recipe.
  void WorkOutRecipe(uint32_t id) {
    const Node& node = nodes_[id];
    Recipe recipe = node.recipe;
    for (const Source& input : node.inputs) recipe = Combine(recipe, RecipeFor(input));
    if (node.reads_variable) {
      const Source handle = node.inputs[0];  // From a node that opens it, which has no inputs.
      if (states_[handle.node].outputs.empty()) Compute(handle.node);
      Variable& variable = states_[handle.node].outputs[handle.output].As<Variable>();
      recipe = Combine(recipe, {variable.Watch(prelude_.shared_from_this()), 0});
    }
    states_[id].recipe = recipe;
  }

  void Compute(uint32_t id) {
    const Node& node = nodes_[id];
    std::vector<Tensor>& outputs = states_[id].outputs;
    outputs.assign(node.output_count, node.constant);
    if (!node.kernel) return;
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const Source& input : node.inputs) inputs.push_back(states_[input.node].outputs[input.output]);
    try {
      CheckDeadline();
      node.kernel.Call(run_, inputs, outputs);
    } catch (Error& error) {
      node.label.PrependTo(error);
      throw;
    }
  }

  DerivedStore::Share Publish(const Source& source) {
    Tensor& value = states_[source.node].outputs[source.output];
    const bool is_weight = value.block() != nullptr && value.block()->account().use == Use::kWeights;
    if (!is_weight) value = Keep(run_.AccountFor(Use::kWeights), std::move(value));
    DerivedStore::Share share = prelude_.store_.Insert(RecipeFor(source), std::move(value));
    value = *share;
    return share;
  }

  Prelude& prelude_;
  const std::vector<Node>& nodes_;
  Run& run_;
  std::vector<State> states_;
  const bool is_nested_;
};

std::shared_ptr<Prelude::Values> Prelude::Pin(Run& run) {
  LocalPin& local = local_pins_.Local();
  if (const std::lock_guard lock(local.mutex); local.values) return local.values;
  std::unique_lock lock(mutex_);
  if (values_) {
    const std::lock_guard local_lock(local.mutex);
    return local.values = WithOwnCount(values_);
  }
  const uint64_t invalidations = invalidations_;
  lock.unlock();
  return Evaluate(run, invalidations);
}

std::shared_ptr<Prelude::Values> Prelude::Evaluate(Run& run, uint64_t invalidations) {
  auto values = std::make_shared<Values>();
  try {
    Evaluation(*this, run).Evaluate(*values);
  } catch (const Error& error) {
    // What is done so far stays for the next run, or calls with a short timeout would each start again.
    if (error.code() != Code::kDeadlineExceeded && error.code() != Code::kCancelled) throw;
    const std::lock_guard lock(mutex_);
    if (!values_ && invalidations_ == invalidations && !values->shares.empty()) unfinished_.swap(values);
    throw;
  }
  std::shared_ptr<Values> unfinished;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  unfinished.swap(unfinished_);
  // After a write in the meantime they are good for this run, which overlaps it, but not for the next.
  if (!values_ && invalidations_ == invalidations) values_ = values;
  return values;
}

void Prelude::Invalidate() noexcept {
  std::shared_ptr<Values> stale, unfinished;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  ++invalidations_;
  if (values_) {
    for (LocalPin& local : local_pins_.All()) {
      const std::lock_guard local_lock(local.mutex);
      local.values.reset();
    }
  }
  stale.swap(values_);
  unfinished.swap(unfinished_);
}

}  // namespace plateau::core
