#include "plateau/session.h"

#include "api/tensor_access.h"
#include "api/translate.h"
#include "session/model.h"

namespace plateau {
namespace {

using Names = std::vector<std::string>;

core::SessionOptions ToCore(const SessionOptions& options) {
  core::SessionOptions converted{.max_threads = options.max_threads,
                                 .timeout_ms = options.timeout_ms,
                                 .memory_limit = options.memory_limit,
                                 .file_roots = options.file_roots};
  converted.MergeConfigProto(options.config_proto);
  return converted;
}

core::RunOptions ToCore(const RunOptions& options) {
  core::RunOptions converted{options.timeout_ms, options.cancelled};
  converted.MergeProto(options.proto);
  return converted;
}

std::vector<TensorInfo> Describe(const std::vector<core::TensorSpec>& specs) {
  std::vector<TensorInfo> infos;
  for (const core::TensorSpec& spec : specs) {
    TensorInfo& info = infos.emplace_back(TensorInfo{spec.key, spec.tensor, spec.dtype});
    if (spec.shape.has_rank()) info.shape.emplace(spec.shape.dims().begin(), spec.shape.dims().end());
  }
  return infos;
}

}  // namespace

struct [[gnu::visibility("hidden")]] Callable::State {
  core::Callable callable;
  Names fetches;
  // Identifies the session. The callable keeps this budget alive, so its address is not reused.
  const core::Budget* owner;
};

Callable::Callable() = default;
Callable::Callable(Callable&&) noexcept = default;
Callable& Callable::operator=(Callable&&) noexcept = default;
Callable::~Callable() = default;

struct [[gnu::visibility("hidden")]] Session::State {
  State(const std::string& path, const SessionOptions& options) : model(path, {options.tags, ToCore(options)}) {
    for (const core::Signature& signature : model.signatures()) {
      const core::SignatureDef& definition = signature.definition();
      signatures.push_back(
          {definition.key, Describe(definition.inputs), Describe(definition.outputs), signature.verdict().ToError()});
    }
  }

  Tensor Wrap(core::Tensor& result, std::string_view fetch) const {
    return TensorAccess::WrapOutput(std::move(result), model.session().budget()->name(), fetch);
  }

  std::vector<Tensor> Wrap(std::vector<core::Tensor>& results, const Names& fetches) const {
    std::vector<Tensor> tensors;
    tensors.reserve(results.size());
    for (size_t i = 0; i < results.size(); ++i) tensors.push_back(Wrap(results[i], fetches[i]));
    return tensors;
  }

  core::Model model;
  std::vector<SignatureInfo> signatures;
};

Session::Session(const std::string& path, const SessionOptions& options)
    : state_(core::OnlyErrors([&] { return std::make_unique<State>(path, options); })) {}

Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

const Session::State& Session::state() const {
  if (!state_) throw core::FailedPrecondition("the session has been moved");
  return *state_;
}

const std::vector<SignatureInfo>& Session::signatures() const {
  return *core::OnlyErrors([&] { return &state().signatures; });
}

NamedTensors Session::Call(std::string_view signature_key, const NamedTensors& inputs,
                           const RunOptions& options) const {
  return core::OnlyErrors([&] {
    const core::Signature& signature = state().model.FindSignature(signature_key);
    const core::SignatureDef& definition = signature.definition();
    std::vector<const core::Tensor*> feeds(definition.inputs.size());
    for (const auto& [key, tensor] : inputs) {
      const std::optional<size_t> index = signature.FindInput(key);
      if (!index) throw signature.NoSuchInput(key);
      feeds[*index] = &TensorAccess::Unwrap(tensor);
      if (!feeds[*index]->has_value()) throw core::InvalidArgument("input '{}' has no value", key);
    }
    std::vector<core::Tensor> results(definition.outputs.size());
    signature.Run(feeds, results, ToCore(options));
    NamedTensors outputs;
    for (size_t i = 0; i < results.size(); ++i)
      outputs[definition.outputs[i].key] = state().Wrap(results[i], definition.outputs[i].key);
    return outputs;
  });
}

std::vector<Tensor> Session::Run(const NamedTensors& feeds, const Names& fetches, const Names& targets,
                                 const RunOptions& options) const {
  return core::OnlyErrors([&] {
    core::Session& session = state().model.session();
    const std::shared_ptr<core::SharedGraph> graph = session.graph();
    core::CallLists call = graph->FindCall({}, fetches, targets);
    std::vector<const core::Tensor*> values;
    for (const auto& [name, tensor] : feeds) {
      call.feeds.push_back(graph->FindTensor(name));
      values.push_back(&TensorAccess::Unwrap(tensor));
    }
    std::vector<core::Tensor> results(fetches.size());
    session.Run(call.spec(), values, results, ToCore(options));
    return state().Wrap(results, fetches);
  });
}

Callable Session::MakeCallable(const Names& feeds, const Names& fetches, const Names& targets) const {
  return core::OnlyErrors([&] {
    core::Session& session = state().model.session();
    const core::CallLists call = session.graph()->FindCall(feeds, fetches, targets);
    Callable callable;
    callable.state_ = std::make_unique<Callable::State>(
        Callable::State{session.MakeCallable(call.spec()), fetches, session.budget().get()});
    return callable;
  });
}

std::vector<Tensor> Session::RunCallable(const Callable& callable, const std::vector<Tensor>& feeds,
                                         const RunOptions& options) const {
  return core::OnlyErrors([&] {
    if (!callable.state_) throw core::InvalidArgument("the callable has been released");
    if (callable.state_->owner != state().model.session().budget().get())
      throw core::InvalidArgument("the callable belongs to another session");
    std::vector<const core::Tensor*> values;
    values.reserve(feeds.size());
    for (const Tensor& feed : feeds) values.push_back(&TensorAccess::Unwrap(feed));
    std::vector<core::Tensor> results(callable.state_->fetches.size());
    callable.state_->callable.Run(values, results, ToCore(options));
    return state().Wrap(results, callable.state_->fetches);
  });
}

void Session::ReleaseCallable(Callable& callable) noexcept { callable.state_.reset(); }

void Session::Close() {
  if (state_) core::OnlyErrors([&] { state_->model.session().Close(); });
}

}  // namespace plateau
