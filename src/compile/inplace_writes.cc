#include "compile/inplace_writes.h"

#include <algorithm>
#include <map>

#include "compile/topological_sort.h"
#include "compile/unsupported.h"

namespace plateau::core {
namespace {

bool IsAnyOf(const IrNode& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::any_of(ops, [&](std::string_view op) { return node.Is(op); });
}

bool IsWrite(const IrNode* node) { return node->op != nullptr && node->op->name.starts_with("Inplace"); }

bool IsView(const IrNode& node) { return IsAnyOf(node, {"Reshape", "ExpandDims", "Squeeze", "EnsureShape"}); }

// The inputs whose memory an output may be.
std::span<const Value> SharedInputs(Value output) {
  const IrNode& node = *output.node;
  const std::span<const Value> inputs = node.inputs;
  if (node.Has(kForwardsInputs) && output.index < std::ssize(inputs)) return inputs.subspan(output.index, 1);
  if (node.Is("Merge")) return inputs;
  const bool shares = IsWrite(&node) || IsView(node) || IsAnyOf(node, {"Switch", "Enter", "Exit", "NextIteration"});
  return inputs.first(shares ? 1 : 0);
}

// A tensor that is written through a view must not stay alive only to be measured, so that comes before the view.
void MeasureBeforeViewing(IrGraph& graph) {
  std::map<Value, IrNode*> views;
  for (IrNode* node : graph.nodes) {
    if (IsWrite(node) && IsView(*node->inputs[0].node)) views[node->inputs[0].node->inputs[0]] = node->inputs[0].node;
  }
  for (IrNode* node : graph.nodes) {
    if (!IsAnyOf(*node, {"Shape", "Size", "Rank"}) || !node->controls.empty()) continue;
    if (const auto view = views.find(node->inputs[0]); view != views.end()) view->second->controls.push_back(node);
  }
}

class WriteFollower {
 public:
  void Follow(IrGraph& graph) {
    int place = 0;
    for (IrNode* node : SortTopologically(graph)) {
      facts_[node].place = ++place;
      facts_[node].is_fixed = !node->Has(kStateful) && !node->body &&
                              std::ranges::all_of(node->inputs, [&](Value in) { return facts_[in.node].is_fixed; });
      for (size_t i = 0; i < node->inputs.size(); ++i) Read(*node, i);
      if (IsWrite(node)) Write(*node);
    }
    // Only now, because the new edges would hide races.
    for (const auto& [node, i, write] : stale_inputs_) {
      IrNode* source = std::exchange(node->inputs[i], write->output()).node;
      const bool waits_for_more = !source->controls.empty() || source->inputs.size() > 1;
      if (source->Has(kForwardsInputs) && waits_for_more) node->controls.push_back(source);
    }
    for (Value& result : graph.results) {
      if (IrNode* write = memories_[ViewOf(result).origin].last_write) result = write->output();
    }
  }

 private:
  // What a value shows: the memory of `origin`, as `write` left it.
  struct View {
    Value origin;
    const IrNode* write = nullptr;
  };
  struct Memory {
    IrNode* last_write = nullptr;
    std::vector<const IrNode*> readers;  // Since then.
  };
  struct StaleInput {
    IrNode* node;
    size_t index;
    IrNode* write;
  };
  struct Facts {
    int place = 0;
    bool is_fixed = false;  // Computed from constants alone, so TensorFlow may keep it from run to run.
    int last_search = 0;
  };

  View ViewOf(Value value) const {
    const auto found = views_.find(value);
    return found != views_.end() ? found->second : View{value};
  }

  void Read(IrNode& node, size_t i) {
    const View view = ViewOf(node.inputs[i]);
    Memory& memory = memories_[view.origin];
    if (node.Has(kForwardsInputs)) {
      views_[node.output(static_cast<int>(i))] = {view.origin, memory.last_write};
    } else if (!IsAnyOf(node, {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"})) {
      if (memory.last_write != nullptr && !Follows(node, *memory.last_write)) throw Race(*memory.last_write, node);
      memory.readers.push_back(&node);
    }
    if (view.write != memory.last_write) stale_inputs_.push_back({&node, i, memory.last_write});
  }

  void Write(IrNode& node) {
    const Value origin = ViewOf(node.inputs[0]).origin;
    if (facts_[origin.node].is_fixed) throw Refusal(node, "it would change a constant of the model");
    if (origin.type().is_ref || origin.node->Is("ReadVariableOp")) throw Refusal(node, "it would change a variable");
    Memory& memory = memories_[origin];
    for (const IrNode* reader : std::exchange(memory.readers, {})) {
      if (reader != &node && !Follows(node, *reader)) throw Race(node, *reader);
    }
    memory.last_write = &node;
    views_[node.output()] = {origin, &node};
  }

  // Whether `later` runs only once `earlier` has. A Merge waits for no input in particular.
  bool Follows(const IrNode& later, const IrNode& earlier) {
    ++searches_;
    std::vector<const IrNode*> pending{&later};
    const auto visit = [&](const IrNode* node) {
      Facts& facts = facts_[node];
      if (facts.place >= facts_[&earlier].place && std::exchange(facts.last_search, searches_) != searches_) {
        pending.push_back(node);
      }
    };
    while (!pending.empty() && facts_[&earlier].last_search != searches_) {
      const IrNode* node = pending.back();
      pending.pop_back();
      if (node->Has(kAcceptsDead)) continue;
      for (const Value input : node->inputs) visit(input.node);
      for (const IrNode* control : node->controls) visit(control);
    }
    return facts_[&earlier].last_search == searches_;
  }

  static Unsupported Refusal(const IrNode& write, std::string_view reason) {
    return Unsupported({Gap{std::string(write.op->name),
                            fmt::format("refused, because {}: give it a DeepCopy of its input", reason), write.name}});
  }
  static Unsupported Race(const IrNode& write, const IrNode& reader) {
    return Refusal(write, fmt::format("'{}' may read the same tensor before or after it", reader.name));
  }

  NodeTable<Facts> facts_;
  std::map<Value, View> views_;
  std::map<Value, Memory> memories_;  // By origin.
  std::vector<StaleInput> stale_inputs_;
  int searches_ = 0;
};

}  // namespace

void CopyOverwrittenFeeds(IrGraph& graph) {
  std::vector<Value> pending;
  for (IrNode* node : graph.nodes) {
    if (IsWrite(node)) pending.push_back(node->output());
  }
  if (pending.empty()) return;
  std::map<Value, IrNode*> copies;  // Null for the values on the way.
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (!copies.emplace(value, nullptr).second) continue;
    for (const Value input : SharedInputs(value)) pending.push_back(input);
    if (value.node->kind != IrNode::Kind::kArgument || value.type().dtype == DType::kInvalid) continue;
    AttrMap attrs;
    attrs.Set("T", value.type().dtype);
    copies[value] = graph.arena.NewOp(value.node->name, "DeepCopy", {value}, std::move(attrs));
  }
  const auto redirect = [&](Value& value) {
    if (const auto found = copies.find(value); found != copies.end() && found->second != nullptr) {
      value = found->second->output();
    }
  };
  for (IrNode* node : graph.nodes) std::ranges::for_each(node->inputs, redirect);
  std::ranges::for_each(graph.results, redirect);
  for (IrNode* feed : graph.arguments) {
    if (IrNode* copy = copies[feed->output()]) graph.nodes.push_back(copy);
  }
}

bool FollowInplaceWrites(IrGraph& graph) {
  if (std::ranges::none_of(graph.nodes, IsWrite)) return false;
  MeasureBeforeViewing(graph);
  WriteFollower().Follow(graph);
  return true;
}

}  // namespace plateau::core
