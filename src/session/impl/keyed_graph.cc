#include "session/impl/keyed_graph.h"

#include "compile/node_facts.h"
#include "session/impl/endpoint_index.h"

namespace plateau::core {

KeyedGraph::KeyedGraph(std::shared_ptr<const Graph> graph)
    : graph_(std::move(graph)), is_optional_(std::make_shared<AppendOnly<bool>>()) {
  CatchUp();
}

KeyedGraph::KeyedGraph(std::shared_ptr<const Graph> graph, const KeyedGraph& earlier)
    : graph_(std::move(graph)), is_optional_(earlier.is_optional_) {
  CatchUp();
}

void KeyedGraph::CatchUp() {
  for (auto id = static_cast<int32_t>(is_optional_->size()); id < graph_->size(); ++id)
    is_optional_->Append(ConstantDefault(*graph_, graph_->node(id)) != nullptr);
}

void KeyedGraph::CheckNode(int32_t node) const {
  if (node < 0 || node >= graph_->size()) throw InvalidArgument("the session's graph has no node numbered {}", node);
}

uint64_t KeyedGraph::PlanKey(const CallSpec& spec) const {
  enum Role { kFeed, kFetch, kTarget };
  uint64_t key = 0;
  bool gives_optional = false;
  for (const Endpoint feed : spec.feeds) {
    CheckNode(feed.node);
    if (IsOptional(feed)) {
      gives_optional = true;
    } else {
      key += HashEndpoint(feed, kFeed);
    }
  }
  for (const Endpoint fetch : spec.fetches) {
    CheckNode(fetch.node);
    key += HashEndpoint(fetch, kFetch);
  }
  for (const int32_t target : spec.targets) {
    CheckNode(target);
    key += HashEndpoint({target, 0}, kTarget);
  }
  return gives_optional ? ~key : key;
}

}  // namespace plateau::core
