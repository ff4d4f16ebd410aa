#include "session/impl/plan.h"

#include <algorithm>

#include "compile/node_facts.h"
#include "exec/frame.h"
#include "tensor/copy.h"
#include "tensor/waste.h"

namespace plateau::core {
namespace {

template <class T>
std::vector<T> SortedSet(std::span<const T> items) {
  std::vector<T> sorted(items.begin(), items.end());
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  return sorted;
}

Error KeyCollision() { return Internal("two different calls have the same plan key"); }

}  // namespace

Plan::Plan(CompilerState& compiler, std::shared_ptr<const KeyedGraph> keyed_graph, const CallSpec& spec, bool runs_once)
    : graph_(std::move(keyed_graph)) {
  std::vector<Endpoint> arguments = SortedSet(spec.feeds);
  // A plan for one call takes its feeds as they come, and can then fold the other defaults.
  const bool takes_optional =
      !runs_once && std::erase_if(arguments, [&](Endpoint feed) { return graph_->IsOptional(feed); }) > 0;
  const std::vector<Endpoint> fetches = SortedSet(spec.fetches);
  std::vector<int32_t> optional_inputs;
  program_ =
      Compile(compiler, graph(),
              {arguments, fetches, SortedSet(spec.targets), takes_optional ? &optional_inputs : nullptr, runs_once});

  const Account account{compiler.budget, Use::kPlans};
  required_count_ = arguments.size();
  defaults_.reserve(optional_inputs.size());
  for (const int32_t node : optional_inputs) {
    arguments.push_back({node, 0});
    defaults_.push_back(ConstantDefault(graph(), graph().node(node))->Decode(account));
  }
  arguments_ = EndpointIndex(arguments);
  fetches_ = EndpointIndex(fetches);

  charge_ = Charge(account, sizeof(Plan) + program_.Footprint() + arguments_.Footprint() + fetches_.Footprint() +
                                defaults_.size() * sizeof(Tensor));
  bytes_ = charge_.bytes();
  for (const std::vector<Tensor>* tensors : {&program_.constants, &defaults_}) {
    for (const Tensor& tensor : *tensors) bytes_ += tensor.byte_size() + sizeof(Block) + Block::kAlignment;
  }
}

DType Plan::FeedType(Endpoint feed) const {
  const int place = arguments_.Find(feed);
  if (place != EndpointIndex::kAbsent) return program_.argument_types[place];
  if (!graph_->IsOptional(feed)) throw KeyCollision();
  return ConstantDefault(graph(), graph().node(feed.node))->dtype;
}

size_t Plan::PlaceOfFetch(Endpoint fetch) const {
  const int place = fetches_.Find(fetch);
  if (place == EndpointIndex::kAbsent) throw KeyCollision();
  return place;
}

void Plan::Warm(Run& run) const {
  if (program_.prelude) program_.prelude->Pin(run);
}

void Plan::SetArguments(Frame& frame, std::span<const Endpoint> endpoints, std::span<const Tensor* const> feeds,
                        const FeedDescriptions& descriptions) const {
  size_t required = 0;
  for (size_t i = 0; i < feeds.size(); ++i) {
    if (feeds[i] == nullptr || !feeds[i]->has_value())
      throw InvalidArgument("input '{}' has no value", graph().TensorName(endpoints[i]));
    const Tensor& feed = *feeds[i];
    const int place = arguments_.Find(endpoints[i]);
    const DType dtype = place != EndpointIndex::kAbsent ? program_.argument_types[place] : FeedType(endpoints[i]);
    if (feed.dtype() != dtype && dtype != DType::kInvalid)
      throw descriptions.WrongDType(graph(), endpoints[i], dtype, feed);
    if (place == EndpointIndex::kAbsent) continue;  // An optional input that nothing here needs.
    if (frame.argument(place).has_value())
      throw InvalidArgument("input '{}' is fed more than once", graph().TensorName(endpoints[i]));
    // In place of the empty tensor. An assignment would copy the shape twice, and the second copy stalls on the first.
    new (&frame.argument(place)) Tensor(Tensor::Borrow(feed.dtype(), feed.shape(), feed.bytes()));
    required += place < required_count_;
  }
  if (required != required_count_) throw KeyCollision();
  for (size_t i = 0; i < defaults_.size(); ++i) {
    Tensor& argument = frame.argument(required_count_ + i);
    if (!argument.has_value())
      argument = Tensor::Borrow(defaults_[i].dtype(), defaults_[i].shape(), defaults_[i].bytes());
  }
}

void Plan::Execute(Run& run, const CallSpec& spec, std::span<const Tensor* const> feeds, std::span<Tensor> results,
                   const FeedDescriptions& descriptions) const {
  if (feeds.size() != spec.feeds.size() || results.size() != spec.fetches.size()) {
    throw InvalidArgument("the call has {} feeds and {} fetches, but was given {} values and room for {} results",
                          spec.feeds.size(), spec.fetches.size(), feeds.size(), results.size());
  }
  Frame frame(program_, run);
  SetArguments(frame, spec.feeds, feeds, descriptions);
  try {
    frame.Execute();
  } catch (Error& error) {
    descriptions.Blame(graph(), spec.feeds, feeds, error);
    throw;
  }

  // Staged, because a caller may put a result where a feed was, and a failure must leave its tensors alone.
  const std::span<Tensor> staged = TakeScratchTensors(run.workspace, results.size());
  const Account account = run.AccountFor(Use::kCallerTensors);
  const bool has_repeats = results.size() != program_.results.size();
  for (size_t i = 0; i < results.size(); ++i) {
    const size_t place = PlaceOfFetch(spec.fetches[i]);
    if (!frame.result(place).has_value()) {
      throw InvalidArgument("cannot fetch '{}': it is on a branch that was not taken",
                            graph().TensorName(spec.fetches[i]));
    }
    // A result that is copied stays in the frame, which leaves its block to the workspace for the next run.
    const bool is_copied = has_repeats || !CanKeepInPlace(frame.result(place));
    staged[i] = is_copied ? Copy(account, frame.result(place)) : Keep(account, frame.TakeResult(place));
  }
  std::ranges::move(staged, results.begin());
}

}  // namespace plateau::core
