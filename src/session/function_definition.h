#pragma once

#include <string>
#include <string_view>

#include "graph/function_request.h"
#include "session/shared_graph.h"

namespace plateau::core {

// A function that belongs to no graph, on its way from one to another or to eager execution. Copies share its bytes.
class FunctionDefinition {
 public:
  explicit FunctionDefinition(StoredFunction stored);
  // Bytes that are no valid FunctionDef are INVALID_ARGUMENT.
  static FunctionDefinition Parse(std::string_view proto);
  static FunctionDefinition FromGraph(const SharedGraph& graph, const FunctionRequest& request);

  const std::string& name() const { return name_; }
  const StoredFunction& stored() const { return stored_; }

  // These give and take serialised AttrValues. A missing attribute is INVALID_ARGUMENT.
  std::string_view Attr(std::string_view name) const;
  void SetAttr(std::string_view name, std::string_view value);

 private:
  StoredFunction stored_;
  std::string name_;
};

}  // namespace plateau::core
