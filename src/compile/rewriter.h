#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compile/ir.h"
#include "compile/variable_writes.h"
#include "resource/packed_matrix.h"

namespace plateau::core {

// The rank of a constant, of the value of a variable or of a Reshape to constant sizes, even if it is cast or rounded,
// and otherwise -1.
int DeclaredRank(const IrNode& node);

// What the fusion passes share. It describes the graph as it was before the first replacement.
class Rewriter {
 public:
  explicit Rewriter(IrGraph& graph) : graph_(graph) {}

  // The nodes that read any output of `node`, once for each edge. Null stands for a result or a guard.
  const std::vector<IrNode*>& Readers(const IrNode& node) { return facts().readers[&node]; }
  // The one node that reads `node`, if both can become one step. Otherwise null.
  IrNode* SoleReader(const IrNode& node);

  // A PackedMatrix of these weights, or nothing if they change too often for packing to pay.
  std::optional<Value> Packed(Value weights, Packing packing);

  // Makes `last` a node of another op, with the same outputs. The nodes that only it used go in Finish.
  void Replace(IrNode& last, std::string name, std::string_view op, std::vector<Value> inputs, AttrMap attrs);

  void Finish();

 private:
  struct Facts {
    explicit Facts(const IrGraph& graph);

    VariableWrites writes;
    NodeTable<std::vector<IrNode*>> readers;
  };

  // Gathered on first use, since most passes find nothing to do in most graphs.
  Facts& facts() { return facts_ ? *facts_ : facts_.emplace(graph_); }

  IrGraph& graph_;
  std::optional<Facts> facts_;
  NodeTable<std::vector<IrNode*>> inserted_after_;
  std::map<std::pair<Value, Packing>, Value> packed_;
};

}  // namespace plateau::core
