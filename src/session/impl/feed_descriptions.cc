#include "session/impl/feed_descriptions.h"

#include <optional>

#include "compile/node_facts.h"

namespace plateau::core {

void FeedDescriptions::Add(Endpoint feed, std::string key, PartialShape shape) {
  const std::lock_guard lock(mutex_);
  descriptions_.try_emplace(feed, Description{std::move(key), std::move(shape)});
}

FeedDescriptions::Description FeedDescriptions::Describe(const Graph& graph, Endpoint feed) const {
  const std::string tensor = graph.TensorName(feed);
  const std::lock_guard lock(mutex_);
  const auto found = descriptions_.find(feed);
  if (found == descriptions_.end()) return {fmt::format("input '{}'", tensor), DeclaredShape(graph, feed)};
  return {fmt::format("input '{}' ({})", found->second.name, tensor), found->second.shape};
}

Error FeedDescriptions::WrongDType(const Graph& graph, Endpoint feed, DType expected, const Tensor& given) const {
  return InvalidArgument("{}: expected {}, got {}", Describe(graph, feed).name, expected, given);
}

void FeedDescriptions::Blame(const Graph& graph, std::span<const Endpoint> feeds, std::span<const Tensor* const> values,
                             Error& error) const {
  if (error.code() != Code::kInvalidArgument) return;
  for (size_t i = 0; i < feeds.size(); ++i) {
    const Description feed = Describe(graph, feeds[i]);
    if (feed.shape.Admits(values[i]->shape())) continue;
    error.Prepend(fmt::format("{}: expected shape {}, got {}", feed.name, feed.shape, values[i]->shape()));
    return;
  }
  std::optional<size_t> first_batch;
  for (size_t i = 0; i < feeds.size(); ++i) {
    const Description feed = Describe(graph, feeds[i]);
    if (feed.shape.rank() < 1 || feed.shape.dims()[0] >= 0) continue;
    if (!first_batch) first_batch = i;
    if (values[i]->dim(0) == values[*first_batch]->dim(0)) continue;
    error = InvalidArgument("{}. The batch sizes differ, which may be why: {} has {}, and {} has {}", error.message(),
                            Describe(graph, feeds[*first_batch]).name, values[*first_batch]->dim(0), feed.name,
                            values[i]->dim(0));
    return;
  }
}

}  // namespace plateau::core
