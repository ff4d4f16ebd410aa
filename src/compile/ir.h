// The form that the passes work on. It lives only during one compilation, on one thread.
#pragma once

#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/paged_table.h"
#include "ops/registry.h"

namespace plateau::core {

struct IrNode;
struct IrGraph;

// An output of a node.
struct Value {
  const PortType& type() const;
  // Its number, if it is a constant float32 of rank 0.
  std::optional<float> AsScalar() const;
  auto operator<=>(const Value&) const = default;

  IrNode* node = nullptr;
  int index = 0;
};

struct IrNode {
  enum class Kind { kOp, kArgument, kConstant };

  bool Has(Traits traits) const { return op != nullptr && op->Has(traits); }
  bool Is(std::string_view op_name) const { return op != nullptr && op->name == op_name; }
  bool IsAmong(std::span<const std::string_view> op_names) const;
  bool is_constant() const { return kind == Kind::kConstant; }
  Attrs Attributes() const { return {*op, *attrs, name}; }
  Value output(int index = 0) { return {this, index}; }

  // Turns this into a node that hands on `value`, which may be a ref. Its controls stay.
  void BecomeIdentity(Value value, PortType type);

  int id = 0;  // Unique, and rising in the order of the model's file.
  Kind kind = Kind::kOp;
  std::string name;
  const Op* op = nullptr;
  const AttrMap* attrs = nullptr;
  std::vector<Value> inputs;
  std::vector<PortType> input_types;   // What the op expects.
  std::vector<PortType> output_types;  // For an op that Plateau lacks: invalid, and as many as are used.

  // Until the graph is ordered: the nodes that must run first.
  std::vector<IrNode*> controls;
  // Afterwards: values that must be live for the node to run, besides its inputs.
  std::vector<Value> guards;

  bool is_built = false;      // As for a Node.
  bool required = false;      // Runs even if nothing uses its outputs.
  bool had_controls = false;  // Its place in the order may matter.
  bool may_be_dead = false;   // Its outputs.
  bool invariant = false;     // The same in every run, until a variable is written.

  Tensor constant;                     // For kConstant. Without a value it stands for a branch that is always dead.
  std::unique_ptr<IrGraph> body;       // For a lifted loop.
  std::vector<int64_t> packed_inputs;  // For a While: the weights that it is given packed.
  Kernel kernel;                       // If a pass has made it, with about how much memory it takes.
  size_t kernel_bytes = 0;
};

inline const PortType& Value::type() const { return node->output_types[index]; }

// Owns the nodes of a graph and of the loops lifted out of it, and what they point to.
class IrArena {
 public:
  IrArena();
  ~IrArena();

  IrNode* NewNode(std::string name, IrNode::Kind kind = IrNode::Kind::kOp);
  IrNode* NewArgument(std::string name, PortType type);
  IrNode* NewConstant(std::string name, DType dtype, Tensor value);
  IrNode* NewIdentity(std::string name, Value value, PortType type);
  // A node of a registered op, with the types that its signature gives.
  IrNode* NewOp(std::string name, std::string_view op, std::vector<Value> inputs, AttrMap attrs = {});

  const AttrMap* Hold(AttrMap attrs) { return &attrs_.emplace_back(std::move(attrs)); }
  void Hold(std::shared_ptr<const void> anything) { held_.push_back(std::move(anything)); }

 private:
  std::deque<IrNode> nodes_;
  std::deque<AttrMap> attrs_;
  std::vector<std::shared_ptr<const void>> held_;
};

struct IrGraph {
  explicit IrGraph(IrArena& owner) : arena(owner) {}

  IrArena& arena;
  std::vector<IrNode*> arguments;
  std::vector<IrNode*> nodes;  // All but the arguments; once ordered, in the order in which they run.
  std::vector<Value> results;
  std::vector<IrNode*> targets;
  bool is_loop_body = false;   // Lifted from a frame. Its arguments and results may then be refs.
  bool is_while_body = false;  // A pass may then add arguments, which start empty, with a result for the next of each.
};

// A value for each node of an arena. It is paged, because the body of a loop has few of the arena's nodes.
template <class T>
class NodeTable {
 public:
  T& operator[](const IrNode* node) { return values_[node->id]; }

 private:
  PagedTable<T> values_;
};

}  // namespace plateau::core
