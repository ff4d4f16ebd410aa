// Runs one op at a time, on the kernels that graphs use. Each call borrows a workspace, so nothing belongs to a thread.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "eager/operation.h"
#include "eager/value.h"

namespace plateau::core::eager {

// Inputs may be borrowed. A result is not, though it may share the elements of an input that is not. Records nothing.
std::vector<Value> Execute(const Operation& operation, std::span<const Value> inputs, const FileAccess& files,
                           int threads);
// For an op that uses no file.
std::vector<Value> Execute(const Operation& operation, std::span<const Value> inputs);

// The first output of the op that `text` describes, as for Operation::For.
Value Call(std::string_view text, std::initializer_list<Value> inputs);

// Takes a tensor that nothing shares, and keeps its memory for the next ops until the janitor finds it unused.
void Recycle(Tensor& tensor) noexcept;

}  // namespace plateau::core::eager
