#include "session/signature.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "compile/node_facts.h"
#include "format/tensor_proto.h"
#include "graph/example_features.h"
#include "ops/unfed_placeholder.h"
#include "session/impl/loaded_state.h"

namespace plateau::core {
namespace {

// Exporters misstate dtypes and shapes, and it is the graph that runs.
Endpoint Reconcile(const Graph& graph, TensorSpec& spec) {
  const Endpoint endpoint = graph.FindTensor(spec.tensor);
  const std::optional<std::vector<PortType>> types = OutputTypes(graph, graph.node(endpoint.node));
  if (types && endpoint.output < std::ssize(*types)) spec.dtype = (*types)[endpoint.output].dtype;
  const PartialShape in_graph = DeclaredShape(graph, endpoint);
  spec.shape = in_graph.MergedWith(spec.shape).value_or(in_graph);
  return endpoint;
}

// Whether the graph was written to give the tensor a value when it is not fed.
bool HasDefaultInGraph(const Graph& graph, Endpoint tensor) {
  constexpr int kMostIdentities = 16;  // They may form a cycle.
  const Node* node = &graph.node(tensor.node);
  for (int i = 0; i < kMostIdentities && node->op == "Identity" && !node->inputs.empty(); ++i)
    node = &graph.node(node->inputs[0].node);
  return node->op == "PlaceholderWithDefault" || node->op == "Const";
}

int64_t FirstDim(const TensorSpec& spec) {
  return spec.shape.rank() > 0 ? spec.shape.dims()[0] : PartialShape::kUnknownDim;
}

// A fixed length counts rows only in a signature that takes batches of that length.
bool TakesBatchesOf(int64_t length, std::span<const TensorSpec> inputs) {
  const auto is_other = [&](const TensorSpec& input) { return input.shape.rank() != 0 && FirstDim(input) != length; };
  return std::ranges::count(inputs, length, FirstDim) > 0 && std::ranges::none_of(inputs, is_other);
}

std::string ListKeys(std::span<const TensorSpec> specs) {
  std::vector<std::string_view> keys;
  for (const TensorSpec& spec : specs) keys.emplace_back(spec.key);
  return keys.empty() ? "none" : fmt::format("'{}'", JoinTexts(keys, "', '"));
}

// A key comes from a request, so it may be of any length.
std::string Quote(std::string_view key) {
  constexpr size_t kLongest = 200;
  return key.size() <= kLongest ? fmt::format("'{}'", key) : fmt::format("with a key of {} bytes", key.size());
}

bool IsGiven(const Tensor* input) { return input != nullptr && input->has_value(); }

std::vector<const Tensor*> PointersTo(std::span<const Tensor> tensors) {
  std::vector<const Tensor*> pointers(tensors.size());
  std::ranges::transform(tensors, pointers.begin(), [](const Tensor& tensor) { return &tensor; });
  return pointers;
}

}  // namespace

Signature::Signature(const LoadedState& state, SignatureDef definition, std::span<const int32_t> targets)
    : state_(&state), definition_(std::move(definition)) {
  for (size_t i = 0; i < definition_.inputs.size(); ++i) input_by_key_.emplace(definition_.inputs[i].key, i);
  const std::shared_ptr<const Graph> graph = state.session().graph()->snapshot();
  // Returns whether the step succeeded.
  const auto attempt = [&](Callback<void()> step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      if (error.code() == Code::kResourceExhausted) throw;
      // A later step would only meet the same fault again.
      if (obstacles_.empty()) obstacles_ = ObstaclesIn(error, Obstacle::Kind::kGraph);
      return false;
    }
  };
  const bool is_described = attempt([&] {
    DescribeInputs(*graph);
    for (TensorSpec& output : definition_.outputs) fetches_.push_back(Reconcile(*graph, output));
  });
  if (!is_described) return;
  std::vector<Endpoint> distinct_feeds;
  for (size_t i = 0; i < feeds_.size(); ++i) {
    if (inputs_[i].first_of_tensor == i) distinct_feeds.push_back(feeds_[i]);
  }
  const CallSpec call{distinct_feeds, fetches_, targets};
  attempt([&] { callable_ = state.session().MakeCallable(call); });
  attempt([&] { Examine(*graph, call); });
  graph->EvictBytes();
}

Signature::Signature(Signature&&) noexcept = default;
Signature::~Signature() = default;

void Signature::DescribeInputs(const Graph& graph) {
  Session& session = state_->session();
  std::map<Endpoint, size_t> first_inputs;
  for (TensorSpec& spec : definition_.inputs) {
    const Endpoint feed = feeds_.emplace_back(Reconcile(graph, spec));
    const auto [first, is_new] = first_inputs.try_emplace(feed, inputs_.size());
    has_shared_inputs_ |= !is_new;
    Input& input = inputs_.emplace_back(Input{first->second, graph.node(feed.node).op.starts_with("Placeholder")});
    if (const std::string proto = std::exchange(spec.default_proto, {}); !proto.empty()) {
      input.default_value = DecodeTensor(proto, {session.budget(), Use::kWeights});
      if (spec.dtype != DType::kInvalid && input.default_value.dtype() != spec.dtype)
        throw InvalidArgument("the default of input '{}': expected {}, got {}", spec.key, spec.dtype,
                              input.default_value);
    }
    spec.has_default = input.default_value.has_value() || HasDefaultInGraph(graph, feed);
    session.DescribeFeed(feed, spec.key, spec.shape);
  }
}

void Signature::Examine(const Graph& graph, const CallSpec& call) {
  SurveyRequest request{call.feeds, call.fetches, call.targets};
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const TensorSpec& input = definition_.inputs[i];
    if (inputs_[i].first_of_tensor == i) request.declared.push_back({input.shape, input.has_rows});
  }
  const Survey survey = SurveyCall(state_->session().budget(), graph, request);
  depends_on_order_ = survey.leaves_traces;
  for (const TableLookup& lookup : survey.lookups) state_->session().NoteLookup(lookup);
  for (size_t i = 0; i < definition_.outputs.size(); ++i) {
    TensorSpec& output = definition_.outputs[i];
    const int64_t length = FirstDim(output);
    const bool is_fixed = length != PartialShape::kUnknownDim && length != 1;
    output.has_rows &= output.shape.rank() != 0;
    output.has_rows &= is_fixed ? TakesBatchesOf(length, definition_.inputs) : !survey.lacks_rows[i];
  }
  for (const std::string& placeholder : survey.unfed_placeholders) {
    obstacles_.push_back({Obstacle::Kind::kGraph, Code::kInvalidArgument,
                          fmt::format("the outputs need the placeholder '{}', which is not among the inputs. Add it to "
                                      "them, or give it a default with tf.compat.v1.placeholder_with_default",
                                      placeholder)});
  }
  unmet_ = state_->Unmet(call.targets.empty() ? survey.state : state_->WeightsAmong(survey.state));
  if (!unmet_.empty() && call.targets.empty()) ExcuseBranchesOffTheDefaults(graph);
}

// A request that leaves out what it may leave out works without the state that only other branches reach. A fault in
// the model's files counts wherever it lies.
void Signature::ExcuseBranchesOffTheDefaults(const Graph& graph) {
  if (std::ranges::none_of(definition_.inputs, &TensorSpec::has_default)) return;
  std::vector<Endpoint> feeds;
  std::vector<Tensor> values;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Input& input = inputs_[i];
    if (input.first_of_tensor != i || (definition_.inputs[i].has_default && !input.default_value.has_value())) continue;
    feeds.push_back(feeds_[i]);
    values.push_back(input.default_value.has_value() && input.default_value.rank() == 0 ? input.default_value
                                                                                        : Tensor());
  }
  const Survey survey =
      SurveyCall(state_->session().budget(), graph, {.feeds = feeds, .fetches = fetches_, .values = values});
  std::set<std::pair<StateUse::Kind, std::string>> still_unmet;
  for (const StateUse& use : state_->Unmet(survey.state)) still_unmet.emplace(use.kind, use.name);
  std::erase_if(unmet_, [&](const StateUse& use) {
    return !still_unmet.contains({use.kind, use.name}) &&
           !Verdict{state_->Judge({&use, 1})}.Find(Obstacle::Kind::kFile);
  });
}

Verdict Signature::verdict() const {
  Verdict verdict{state_->Judge(unmet_)};
  verdict.obstacles.insert(verdict.obstacles.begin(), obstacles_.begin(), obstacles_.end());
  return verdict;
}

Error Signature::CannotRun(Error error) const {
  if (!key().empty()) error.Prepend(fmt::format("signature '{}' cannot run", key()));
  return error;
}

void Signature::RequireRunnable() const {
  RequireCompiled();
  if (const std::optional<Error> error = verdict().ToError()) throw CannotRun(*error);
}

void Signature::RequireCompiled() const {
  if (!state_->failure().runs()) throw Error(*state_->failure().ToError());
  if (!callable_) throw CannotRun(*Verdict{obstacles_}.ToError());
}

std::optional<size_t> Signature::FindInput(std::string_view key) const {
  const auto found = input_by_key_.find(key);
  return found == input_by_key_.end() ? std::nullopt : std::optional(found->second);
}

Error Signature::NoSuchInput(std::string_view input) const {
  return InvalidArgument("signature '{}' has no input {}; it has {}", key(), Quote(input),
                         ListKeys(definition_.inputs));
}

Error Signature::Missing(size_t input) const {
  return InvalidArgument("input '{}' is missing, and signature '{}' needs it", definition_.inputs[input].key, key());
}

std::optional<ExampleInput> Signature::FindExampleInput() const {
  const std::shared_ptr<const Graph> graph = state_->session().graph()->snapshot();
  std::optional<ExampleInput> found;
  for (size_t i = 0; i < feeds_.size() && !found; ++i) {
    if (definition_.inputs[i].dtype != DType::kString) continue;
    std::vector<ExampleFeature> features = FindExampleFeatures(*graph, feeds_[i]);
    if (!features.empty()) found = {i, std::move(features)};
  }
  graph->EvictBytes();
  return found;
}

std::vector<const Tensor*> Signature::Feeds(std::span<const Tensor> inputs) const { return Feeds(PointersTo(inputs)); }

std::vector<const Tensor*> Signature::Feeds(std::span<const Tensor* const> inputs) const {
  if (inputs.size() != inputs_.size())
    throw InvalidArgument("signature '{}' has {} inputs, got {}", key(), inputs_.size(), inputs.size());
  // Of two keys for one tensor, the first that is given counts.
  std::vector<const Tensor*> feeds(inputs.size());
  const auto offer = [&](size_t i, const Tensor* value) {
    if (const Tensor*& feed = feeds[inputs_[i].first_of_tensor]; feed == nullptr && IsGiven(value)) feed = value;
  };
  for (size_t i = 0; i < inputs.size(); ++i) offer(i, inputs[i]);
  for (size_t i = 0; i < inputs.size(); ++i) offer(i, &inputs_[i].default_value);
  // The graph would compute any other tensor that is left out, from something that the caller never meant.
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (feeds[inputs_[i].first_of_tensor] == nullptr && !inputs_[i].is_placeholder &&
        !definition_.inputs[i].has_default)
      throw Missing(i);
  }
  return feeds;
}

void Signature::Run(std::span<const Tensor* const> inputs, std::span<Tensor> results, const RunOptions& options) const {
  RunPart(inputs, fetches_, results, options);
}

const TensorSpec& Signature::FindOutput(std::string_view key) const {
  const std::vector<TensorSpec>& specs = definition_.outputs;
  const auto spec = std::ranges::find(specs, key, &TensorSpec::key);
  if (spec == specs.end())
    throw InvalidArgument("signature '{}' has no output {}; it has {}", definition_.key, Quote(key), ListKeys(specs));
  return *spec;
}

std::vector<Output> Signature::Call(std::span<const Tensor> inputs, std::span<const std::string_view> keys,
                                    const RunOptions& options) const {
  RequireCompiled();
  const std::vector<TensorSpec>& specs = definition_.outputs;
  std::vector<Output> outputs;
  std::vector<Endpoint> fetches;
  outputs.reserve(specs.size());
  for (const std::string_view wanted : keys) {
    const TensorSpec& spec = FindOutput(wanted);
    if (std::ranges::any_of(outputs, [&](const Output& output) { return &output.spec == &spec; }))
      throw InvalidArgument("output '{}' is asked for twice", wanted);
    outputs.push_back({spec});
    fetches.push_back(fetches_[&spec - specs.data()]);
  }
  for (size_t i = 0; keys.empty() && i < specs.size(); ++i) outputs.push_back({specs[i]});
  std::vector<Tensor> results(outputs.size());
  RunPart(PointersTo(inputs), keys.empty() ? fetches_ : fetches, results, options);
  for (size_t i = 0; i < results.size(); ++i) outputs[i].tensor = std::move(results[i]);
  return outputs;
}

void Signature::RunPart(std::span<const Tensor* const> inputs, std::span<const Endpoint> fetches,
                        std::span<Tensor> results, const RunOptions& options) const {
  RequireCompiled();
  // An empty table answers every lookup with its default, so such a run would not fail by itself.
  if (!unmet_.empty() && state_->MissesCheckpoint(unmet_)) RequireRunnable();
  std::vector<Endpoint> feeds;
  try {
    if (fetches.data() == fetches_.data() && !has_shared_inputs_ && inputs.size() == inputs_.size() &&
        std::ranges::all_of(inputs, IsGiven)) {
      return callable_.Run(inputs, results, options);
    }
    std::vector<const Tensor*> values = Feeds(inputs);
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != nullptr) feeds.push_back(feeds_[i]);
    }
    std::erase(values, nullptr);
    state_->session().Run({feeds, fetches}, values, results, options);
  } catch (const UnfedPlaceholder& error) {
    const std::optional<int32_t> node = state_->session().graph()->FindNode(error.node());
    if (const auto feed = std::ranges::find(feeds_, node, &Endpoint::node); feed != feeds_.end())
      throw Missing(feed - feeds_.begin());
    RequireRunnable();
    throw;
  } catch (const Error& error) {
    // The other obstacles stop only the runs that come upon them. The verdict says more than the kernel could.
    const Code code = error.code();
    if (code == Code::kFailedPrecondition || code == Code::kNotFound || code == Code::kPermissionDenied) {
      const std::optional<Error> known = verdict().ToError();
      if (known) throw Error(code, fmt::format("{}\n{}", CannotRun(*known).message(), error.message()));
    }
    throw;
  }
}

}  // namespace plateau::core
