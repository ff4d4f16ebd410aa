#include "cli/runtime/runtime.h"

#include <unistd.h>

#include <future>
#include <mutex>
#include <shared_mutex>

#include "cli/terminal/units.h"

namespace plateau::core {
namespace {

class PlateauRuntime final : public Runtime {
 public:
  explicit PlateauRuntime(const ModelChoice& choice) : choice_(choice) {
    model_.emplace(choice.path, choice.ToOptions());
  }

  std::string name() const override { return "Plateau"; }
  pid_t pid() const override { return getpid(); }

  Answer Run(int /*caller*/, const Call& call) override {
    const std::shared_lock lock(mutex_);
    if (!model_) throw FailedPrecondition("the model could not be loaded again");
    return call.on_new_thread ? std::async(std::launch::async, [&] { return RunHere(call); }).get() : RunHere(call);
  }

  void Extend(const std::string& graph_def, const std::vector<std::string>& shared_tensors) override {
    const std::shared_lock lock(mutex_);
    const std::shared_ptr<SharedGraph> graph = model_.value().session().graph();
    ImportRequest request;
    for (const std::string& name : shared_tensors)
      request.options.input_map.emplace_back(name, graph->FindTensor(name));
    graph->Import(graph_def, request);
  }

  void Reload(int /*caller*/) override {
    const std::unique_lock lock(mutex_);
    model_.emplace(choice_.path, choice_.ToOptions());
  }

 private:
  Answer RunHere(const Call& call) const {
    try {
      const CallLists lists = model_->session().graph()->FindCall(call.feeds, call.fetches, call.targets);
      std::vector<const Tensor*> values;
      for (const Tensor& value : call.values) values.push_back(&value);
      Answer answer{.results = std::vector<Tensor>(call.fetches.size())};
      const double start = Now();
      model_->session().Run(lists.spec(), values, answer.results, {.timeout_ms = call.timeout_ms});
      answer.seconds = Now() - start;
      return answer;
    } catch (const Error& error) {
      return {.error = error};
    }
  }

  const ModelChoice choice_;
  std::shared_mutex mutex_;
  std::optional<Model> model_;
};

}  // namespace

Call Call::Of(const Signature& signature, const Batch& batch) {
  Call call;
  const std::vector<const Tensor*> feeds = signature.Feeds(batch.inputs);
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i] == nullptr) continue;
    call.feeds.push_back(signature.definition().inputs[i].tensor);
    call.values.push_back(*feeds[i]);
  }
  for (const TensorSpec& output : signature.definition().outputs) call.fetches.push_back(output.tensor);
  return call;
}

std::unique_ptr<Runtime> StartPlateau(const ModelChoice& choice) { return std::make_unique<PlateauRuntime>(choice); }

}  // namespace plateau::core
