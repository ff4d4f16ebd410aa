#pragma once

#include "graph/function_request.h"
#include "graph/graph.h"

namespace plateau::core {

// Makes a FunctionDef, whose arguments, results and nodes are named as TensorFlow would name them. The request's nodes
// exist. A body that needs a tensor from outside it, which is no argument, is INVALID_ARGUMENT.
StoredFunction WriteFunction(const Graph& graph, const FunctionRequest& request, const Account& account);

}  // namespace plateau::core
