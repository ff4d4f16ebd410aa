#pragma once

#include <span>
#include <vector>

#include "compile/ir.h"

namespace plateau::core {

// What a signature says of one of its inputs.
struct DeclaredInput {
  PartialShape shape;
  bool has_rows;
};

// For each result of a simplified graph, whether its first axis is known to count something other than the rows of the
// arguments: the words of all rows together, say, or their distinct values. A declared shape cannot tell, since such an
// axis is of unknown length, as the batch is. A wrong claim would refuse a good request, so doubt gives false.
std::vector<bool> FindResultsWithoutRows(const IrGraph& graph, std::span<const DeclaredInput> arguments);

}  // namespace plateau::core
