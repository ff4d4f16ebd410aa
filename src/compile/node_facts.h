// What can be said of a node of a Graph without compiling it.
#pragma once

#include <optional>
#include <vector>

#include "graph/graph.h"
#include "ops/signature.h"

namespace plateau::core {

// Tensors up to this size are held by each plan that uses them. Larger ones are shared between plans.
inline constexpr size_t kLargestPlanConstant = 2048;

// The function that the node calls, whether through a call op or by having its name as the op.
std::optional<FunctionAttr> CalledFunction(const Graph& graph, const Node& node, const AttrMap& attrs);

// A call by a function's own name. Unlike a call op, it runs every stateful node of a function that names no effects.
FunctionAttr CallByName(std::string name, AttrMap attrs);
// The nodes that run whether or not a result needs them, given the caller's attributes, which may be null.
std::vector<int32_t> EffectsOf(const FunctionDef& function, const AttrMap* bindings);

// The dtypes of a function's arguments or results, given the caller's attributes, which may be null.
std::vector<PortType> ArgumentTypes(const std::vector<FunctionDef::Argument>& arguments, const AttrMap* bindings);

// Nothing when Plateau lacks the op, or the node's attributes are not valid for it.
std::optional<std::vector<PortType>> OutputTypes(const Graph& graph, const Node& node);

// The dtype is invalid where OutputTypes gives nothing. An output that the node lacks is OUT_OF_RANGE.
PortType TypeOf(const Graph& graph, Endpoint tensor);

// The shape that the model declares for a tensor, which may be wrong.
PartialShape DeclaredShape(const Graph& graph, Endpoint endpoint);

bool IsSmall(const TensorAttr& tensor);

// The default of a PlaceholderWithDefault, if it is a small constant. Otherwise null.
const TensorAttr* ConstantDefault(const Graph& graph, const Node& node);

}  // namespace plateau::core
