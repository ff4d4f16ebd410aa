#pragma once

#include <set>
#include <string>

#include "compile/ir.h"

namespace plateau::core {

bool MayWriteVariables(const IrNode& node);

// Which variables a graph may write, as far as it shows.
class VariableWrites {
 public:
  explicit VariableWrites(const IrGraph& graph);

  // Whether a node is given this handle, or another that opens the same variable, for more than reading.
  bool IsWritten(Value handle) const;
  // Whether nothing that the graph runs can write this variable, not even code that it does not show.
  bool IsFixed(Value handle) const {
    return handle.node->Has(kOpensResource) && !IsWritten(handle) && !has_hidden_effects_;
  }

 private:
  std::set<Value> handles_;
  std::set<std::string> names_;
  bool has_hidden_effects_ = false;
};

}  // namespace plateau::core
