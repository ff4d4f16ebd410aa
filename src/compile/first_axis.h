#pragma once

#include <vector>

#include "compile/ir.h"

namespace plateau::core {

// For each result of a simplified graph, whether its first axis is known to count something other than the rows of the
// arguments: the words of all rows together, say, or their distinct values. A declared shape cannot tell, since such an
// axis is of unknown length, as the batch is.
std::vector<bool> FindResultsWithoutRows(const IrGraph& graph, const std::vector<bool>& argument_has_rows);

}  // namespace plateau::core
