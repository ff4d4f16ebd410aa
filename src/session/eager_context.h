// Eager execution as TensorFlow has it: any op or function at once, with variables and tables that last between calls.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "eager/value.h"
#include "session/function_definition.h"
#include "session/options.h"

namespace plateau::core {

struct EagerCall {
  std::string op;  // Or a function of the context.
  AttrMap attrs;   // Those that give the dtypes and the number of the inputs need not be set.
  std::vector<eager::Value> inputs;
  std::vector<int> group_sizes;  // How many inputs were added at a time.
};

// Safe on any thread. It keeps the resources that ops open by name, the functions that it is given, and a bounded
// cache of kernels. It must outlive the resource and variant tensors that its calls give, and takes no others.
class EagerContext {
 public:
  explicit EagerContext(const SessionOptions& options);
  ~EagerContext();

  // A function stays until it has been removed as often as it was added. Another of its name is INVALID_ARGUMENT.
  void AddFunction(const FunctionDefinition& function);
  bool HasFunction(std::string_view name) const;
  // For these two a missing function is NOT_FOUND.
  FunctionDefinition FindFunction(std::string_view name) const;
  void RemoveFunction(std::string_view name);
  // Seeded random ops then start their numbers again.
  void ClearCaches();

  // NOT_FOUND unless it names an op or a function.
  void RequireCallable(std::string_view op) const;
  std::vector<eager::Value> Execute(const EagerCall& call);

  // The attributes, with those that inputs of these dtypes imply.
  AttrMap CompleteAttrs(std::string_view op, AttrMap attrs, std::span<const DType> inputs,
                        std::span<const int> group_sizes) const;
  // How many tensors the op's argument of this name stands for, given the complete attributes.
  int InputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const;
  int OutputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace plateau::core
