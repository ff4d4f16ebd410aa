#include "compile/build.h"

#include <algorithm>
#include <map>

#include "compile/bind_attrs.h"
#include "compile/callees.h"
#include "compile/inplace_writes.h"
#include "compile/node_facts.h"
#include "compile/xla_meaning.h"
#include "compile/xla_scope.h"
#include "graph/device.h"
#include "graph/node_def.h"
#include "ops/private_ops.h"

namespace plateau::core {
namespace {

// What all scopes of one IR graph share.
struct Site {
  IrGraph& ir;
  const Graph& graph;
  Expansion& expansion;
  Callees callees{graph, expansion};
  std::vector<IrNode*> within_xla = {};
};

// The nodes of the top-level graph, or of one inlined call, as they become IR.
class Scope {
 public:
  // The top level.
  explicit Scope(Site& site) : site_(site) {}

  // A function's body. `gate` may be null; otherwise nothing in the body runs before it, or when it is dead.
  Scope(Site& site, const FunctionDef& function, const AttrMap* bindings, std::string prefix,
        std::vector<Value> arguments, IrNode* gate, int depth, bool is_within_xla)
      : site_(site),
        function_(&function),
        bindings_(bindings),
        prefix_(std::move(prefix)),
        arguments_(std::move(arguments)),
        gate_(gate),
        depth_(depth),
        is_within_xla_(is_within_xla) {}

  void Feed(Endpoint endpoint) {
    const Node& node = graph_.node(endpoint.node);
    const std::optional<std::vector<PortType>> types = OutputTypes(graph_, node);
    if (endpoint.output < 0 || (types && endpoint.output >= std::ssize(*types)))
      throw NoSuchOutput(node, endpoint.output);
    IrNode* argument =
        ir_.arena.NewArgument(graph_.TensorName(endpoint), {types ? (*types)[endpoint.output].dtype : DType::kInvalid});
    ir_.arguments.push_back(argument);
    feeds_[endpoint] = argument;
    // A fed placeholder is replaced whole, so that control edges from it hold too.
    if (node.op.starts_with("Placeholder")) entries_[endpoint.node] = {.is_reached = true, .done = argument};
  }

  void TakeOptionalInputs(std::vector<int32_t>* optional_inputs) { optional_inputs_ = optional_inputs; }

  void Reach(const Edge& edge) {
    if (edge.node != Edge::kArgument && !feeds_.contains({edge.node, edge.output})) Reach(edge.node);
  }
  void Reach(int32_t id) {
    if (!std::exchange(entries_[id].is_reached, true)) pending_.push_back(id);
  }

  // Makes IR of all that has been reached and of what that needs.
  void Expand() {
    const std::vector<int32_t> ids = CloseOverInputs();
    for (const int32_t id : ids) WithContext(id, [&] { Create(id); });
    for (const int32_t id : ids) WithContext(id, [&] { Link(id); });
  }

  // Returns the nodes that run for their effects.
  std::vector<IrNode*> ExpandBody() {
    const std::vector<int32_t> effects = EffectsOf(*function_, bindings_);
    for (const Edge& edge : function_->returns) Reach(edge);
    for (const int32_t id : effects) Reach(id);
    Expand();
    std::vector<IrNode*> done;
    for (const int32_t id : effects) done.push_back(Done(id));
    return done;
  }

  Value Resolve(const Edge& edge) {
    if (edge.node == Edge::kArgument) return arguments_.at(edge.output);
    if (const auto fed = feeds_.find({edge.node, edge.output}); fed != feeds_.end()) return fed->second->output();
    const Entry& entry = entries_[edge.node];
    const int index = edge.output_name.empty() ? edge.output : NamedOutput(entry, edge);
    if (entry.call) {
      if (index >= 0 && index < std::ssize(entry.call->results)) return entry.call->results[index]->output();
    } else if (entry.done->Is("_Missing") && index >= 0 && index < kMostUnknownOutputs) {
      std::vector<PortType>& types = entry.done->output_types;
      if (index >= std::ssize(types)) {
        expansion_.AddEdges(index + 1 - types.size());
        types.resize(index + 1);
      }
      return entry.done->output(index);
    } else if (index >= 0 && index < std::ssize(entry.done->output_types)) {
      return entry.done->output(index);
    }
    throw NoSuchOutput(NodeAt(edge.node), index);
  }

  // What a control edge from the node waits for.
  IrNode* Done(int32_t id) const { return entries_[id].done; }

 private:
  static constexpr int kMostUnknownOutputs = 1 << 16;

  struct Call {
    FunctionAttr attr;
    std::shared_ptr<const FunctionDef> named;     // The one that the node names.
    std::shared_ptr<const FunctionDef> function;  // The one that runs, which may be a twin of it.
    bool is_within_xla = false;
    std::vector<IrNode*> results;  // Identities, which the body's values flow into.
  };

  struct Entry {
    bool is_reached = false;
    IrNode* done = nullptr;  // The node itself, unless it is a call.
    std::unique_ptr<Call> call;
  };

  static Error NoSuchOutput(const Node& node, int output) {
    return InvalidArgument("node '{}' ({}) has no output {}", node.name, node.op, output);
  }

  const Node& NodeAt(int32_t id) const { return function_ != nullptr ? function_->nodes[id] : graph_.node(id); }

  bool IsLowered() const {
    const auto lowered = function_ == nullptr ? expansion_.lowered.end() : expansion_.lowered.find(function_->name);
    return lowered != expansion_.lowered.end() && lowered->second.get() == function_;
  }

  void WithContext(int32_t id, Callback<void()> action) const {
    try {
      action();
    } catch (Error& error) {
      error.Prepend(fmt::format("node '{}' ({})", NodeAt(id).name, NodeAt(id).op));
      throw;
    }
  }

  IrNode* Add(IrNode* node) {
    expansion_.AddNode(node->name.size());
    return ir_.nodes.emplace_back(node);
  }

  std::vector<int32_t> CloseOverInputs() {
    std::vector<int32_t> ids;
    while (!pending_.empty()) {
      const int32_t id = pending_.back();
      pending_.pop_back();
      const Node& node = NodeAt(id);
      if (optional_inputs_ != nullptr && ConstantDefault(graph_, node) != nullptr) {
        Feed({id, 0});
        optional_inputs_->push_back(id);
        continue;
      }
      ids.push_back(id);
      has_dataflow_control_ |= node.op.ends_with("Switch") || node.op == "_SwitchN" || node.op.ends_with("Enter");
      for (const Edge& input : node.inputs) Reach(input);
      for (const int32_t control : node.control_inputs) {
        if (control >= 0) Reach(control);
      }
    }
    std::ranges::sort(ids);
    return ids;
  }

  void Create(int32_t id) {
    const Node& node = NodeAt(id);
    if (node.is_built) RequireLocalDevice(node.device);
    const AttrMap* attrs = &node.attrs;
    if (function_ != nullptr) {
      if (std::optional<AttrMap> bound = BindPlaceholders(*attrs, bindings_, expansion_)) {
        expansion_.AddBytes(HeapBytes(node));
        attrs = ir_.arena.Hold(std::move(*bound));
      }
    }
    if (std::optional<AttrMap> changed = is_within_xla_ ? AttrsWithinXla(node, *attrs) : std::nullopt) {
      expansion_.AddBytes(HeapBytes(node));
      attrs = ir_.arena.Hold(std::move(*changed));
    }
    Entry& entry = entries_[id];
    std::string name = prefix_ + node.name;
    const bool is_module = node.op == "XlaCallModule";
    if (auto callee = is_module ? site_.callees.Lower(*attrs) : CalledFunction(graph_, node, *attrs)) {
      expansion_.AddBytes(HeapBytes(node));  // The call may keep a copy of the attributes.
      entry.call = CreateCall(name, std::move(*callee), !is_module && (is_within_xla_ || AsksForXla(*attrs)));
      entry.done = Add(ir_.arena.NewOp(std::move(name), "NoOp", {}));
    } else if (const Op* op = FindOp(node.op); op != nullptr && (!IsPrivateOp(node.op) || IsLowered())) {
      entry.done = Add(ir_.arena.NewNode(std::move(name)));
      entry.done->op = op;
      entry.done->attrs = attrs;
      entry.done->is_built = node.is_built;
      entry.done->input_types = op->parsed.InputTypes(*attrs);
      entry.done->output_types = op->parsed.OutputTypes(*attrs);
      if (is_within_xla_) site_.within_xla.push_back(entry.done);
    } else {
      AttrMap missing;
      missing.Set("op", node.op);
      entry.done = Add(ir_.arena.NewOp(std::move(name), "_Missing", {}, std::move(missing)));
      entry.done->input_types.resize(node.inputs.size());
      expansion_.AddBytes(node.op.size());
    }
    expansion_.AddEdges(entry.done->input_types.size() + entry.done->output_types.size() + node.control_inputs.size());
  }

  std::unique_ptr<Call> CreateCall(const std::string& name, FunctionAttr callee, bool is_within_xla) {
    if (depth_ == kMostNestedCalls)
      throw InvalidArgument("functions call themselves, or nest over {} deep", kMostNestedCalls);
    auto call = std::make_unique<Call>();
    call->is_within_xla = is_within_xla;
    call->named = site_.callees.Get(callee.name);
    if (!is_within_xla_) callee.name = std::string(graph_.FunctionForCpu(callee.name));
    call->function = site_.callees.Get(callee.name);
    ir_.arena.Hold(call->function);
    expansion_.AddEdges(call->function->control_returns.size());
    for (const PortType type : ArgumentTypes(call->function->results, callee.attrs.get())) {
      call->results.push_back(Add(ir_.arena.NewIdentity(name, {}, type)));
    }
    call->attr = std::move(callee);
    return call;
  }

  int NamedOutput(const Entry& entry, const Edge& edge) const {
    if (entry.call && NodeAt(edge.node).op == entry.call->named->name) {
      const std::vector<FunctionDef::Argument>& results = entry.call->named->results;
      return static_cast<int>(std::ranges::find(results, edge.output_name, &FunctionDef::Argument::name) -
                              results.begin());
    }
    if (entry.call) return edge.output;
    // Nothing is known of these outputs, so each use gets one of its own, which cannot clash in dtype with another.
    if (entry.done->Is("_Missing")) return static_cast<int>(entry.done->output_types.size());
    const OpSignature::Range range = entry.done->op->parsed.OutputRange(edge.output_name, *entry.done->attrs);
    return edge.output >= 0 && edge.output < range.count ? range.first + edge.output : -1;
  }

  // The last arguments of a gradient are the last results of its forward call. Its twin may take more or fewer of them.
  std::vector<Value> ResolveInputs(const Node& node, const Call* call) {
    const bool is_twin = call != nullptr && call->function != call->named;
    const size_t count = is_twin ? call->function->arguments.size() : node.inputs.size();
    std::vector<Value> inputs;
    inputs.reserve(count);
    for (size_t i = 0; i < std::min(count, node.inputs.size()); ++i) inputs.push_back(Resolve(node.inputs[i]));
    if (inputs.size() == count || inputs.empty()) return inputs;

    const int32_t source = node.inputs.back().node;
    const Call* forward = source == Edge::kArgument ? nullptr : entries_[source].call.get();
    if (forward == nullptr || forward->function == forward->named) {
      throw Unimplemented("function '{}' needs values that the call of '{}' is not given", call->function->name,
                          call->named->name);
    }
    auto next = std::ranges::find(forward->results, inputs.back().node);
    while (inputs.size() < count && forward->results.end() - next > 1) inputs.push_back((*++next)->output());
    return inputs;
  }

  void Link(int32_t id) {
    const Node& node = NodeAt(id);
    std::vector<Value> inputs = ResolveInputs(node, entries_[id].call.get());
    std::vector<IrNode*> controls;
    for (const int32_t control : node.control_inputs) {
      if (control >= 0) controls.push_back(Done(control));
    }
    const bool is_source =
        std::ranges::all_of(node.inputs, [](const Edge& edge) { return edge.node == Edge::kArgument; });
    if (gate_ != nullptr && is_source && controls.empty()) controls.push_back(gate_);
    // Only where the body is inlined can an argument be late, or have effects behind it that nothing else needs.
    for (const int32_t control : node.control_inputs) {
      if (control < 0 && depth_ > 0) controls.push_back(arguments_.at(~control).node);
    }

    Entry& entry = entries_[id];
    if (entry.call) return Inline(entry, std::move(inputs), std::move(controls));
    if (inputs.size() != entry.done->input_types.size()) {
      throw InvalidArgument("expected {} inputs, got {}", entry.done->input_types.size(), inputs.size());
    }
    entry.done->inputs = std::move(inputs);
    entry.done->controls = std::move(controls);
  }

  void Inline(const Entry& entry, std::vector<Value> inputs, std::vector<IrNode*> controls) {
    const Call& call = *entry.call;
    const std::string& name = entry.done->name;
    const std::vector<PortType> types = ArgumentTypes(call.function->arguments, call.attr.attrs.get());
    if (inputs.size() != types.size()) {
      throw InvalidArgument("function '{}' takes {} arguments, got {}", call.attr.name, types.size(), inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = Add(ir_.arena.NewIdentity(name, inputs[i], types[i]))->output();
      // Within a branch or a loop of TensorFlow 1, the whole body must share the fate of the inputs.
      if (has_dataflow_control_) controls.push_back(inputs[i].node);
    }
    IrNode* gate = nullptr;
    if (!controls.empty()) {
      gate = Add(ir_.arena.NewOp(name, "NoOp", {}));
      gate->controls = std::move(controls);
      entry.done->controls.push_back(gate);
    }

    Scope body(site_, *call.function, call.attr.attrs.get(), name + "/", std::move(inputs), gate, depth_ + 1,
               call.is_within_xla);
    const std::vector<IrNode*> effects = body.ExpandBody();
    entry.done->controls.insert(entry.done->controls.end(), effects.begin(), effects.end());
    for (size_t i = 0; i < call.results.size(); ++i) {
      call.results[i]->inputs = {body.Resolve(call.function->returns.at(i))};
      // A function that names its effects has them whenever it is called. In older ones the results stand for them.
      if (!effects.empty()) {
        call.results[i]->controls.push_back(entry.done);
      } else {
        if (gate != nullptr) call.results[i]->controls.push_back(gate);
        entry.done->controls.push_back(call.results[i]);
      }
    }
  }

  Site& site_;
  IrGraph& ir_ = site_.ir;
  const Graph& graph_ = site_.graph;
  Expansion& expansion_ = site_.expansion;
  const FunctionDef* function_ = nullptr;
  const AttrMap* bindings_ = nullptr;
  std::string prefix_;
  std::vector<Value> arguments_;
  IrNode* gate_ = nullptr;
  int depth_ = 0;
  bool is_within_xla_ = false;

  mutable PagedTable<Entry> entries_;  // A call may reach few of the nodes of a large graph.
  std::vector<int32_t> pending_;
  std::map<Endpoint, IrNode*> feeds_;
  std::vector<int32_t>* optional_inputs_ = nullptr;
  bool has_dataflow_control_ = false;
};

}  // namespace

IrGraph BuildGraph(IrArena& arena, Expansion& expansion, const Graph& graph, std::span<const Endpoint> feeds,
                   std::span<const Endpoint> fetches, std::span<const int32_t> targets,
                   std::vector<int32_t>* optional_inputs) {
  IrGraph ir(arena);
  Site site{ir, graph, expansion};
  Scope scope(site);
  for (const Endpoint feed : feeds) scope.Feed(feed);
  scope.TakeOptionalInputs(optional_inputs);
  for (const Endpoint fetch : fetches) scope.Reach(Edge{fetch.node, fetch.output});
  for (const int32_t target : targets) scope.Reach(target);
  scope.Expand();
  for (const Endpoint fetch : fetches) ir.results.push_back(scope.Resolve(Edge{fetch.node, fetch.output}));
  for (const int32_t target : targets) ir.targets.push_back(scope.Done(target));
  for (IrNode* node : site.within_xla) GiveXlaMeaning(ir, expansion, *node);
  CopyOverwrittenFeeds(ir);
  return ir;
}

IrGraph BuildFunction(IrArena& arena, Expansion& expansion, const Graph& graph, const FunctionAttr& function) {
  IrGraph ir(arena);
  Site site{ir, graph, expansion};
  const std::shared_ptr<const FunctionDef> definition = site.callees.Get(function.name);
  arena.Hold(definition);
  std::vector<Value> arguments;
  for (const PortType type : ArgumentTypes(definition->arguments, function.attrs.get())) {
    IrNode* argument = arena.NewArgument(definition->arguments[arguments.size()].name, type);
    expansion.AddNode(argument->name.size());
    arguments.push_back(ir.arguments.emplace_back(argument)->output());
  }
  Scope scope(site, *definition, function.attrs.get(), function.name + "/", std::move(arguments), nullptr, 0,
              IsBoundWithinXla(function.attrs.get()));
  ir.targets = scope.ExpandBody();
  for (const PortType type : ArgumentTypes(definition->results, function.attrs.get())) {
    const Value value = scope.Resolve(definition->returns.at(ir.results.size()));
    expansion.AddNode(function.name.size());
    ir.results.push_back(ir.nodes.emplace_back(arena.NewIdentity(function.name, value, type))->output());
  }
  for (IrNode* node : site.within_xla) GiveXlaMeaning(ir, expansion, *node);
  return ir;
}

}  // namespace plateau::core
