#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "eager/value.h"
#include "memory/budget.h"
#include "ops/attr_types.h"
#include "resource/container.h"

namespace plateau::core::eager {

// An op with its attributes and dtypes bound. Immutable, so any number of threads may run it.
class Operation {
 public:
  // `text` is the op's name, then any attributes as a signature writes defaults: "MatMul; transpose_b = true". Those
  // that give the dtypes and the number of the inputs come from `inputs`. Ops that need a session are UNIMPLEMENTED.
  //
  // The latest operations are shared through a cache of bounded size, which is keyed by no shape.
  static std::shared_ptr<const Operation> For(std::string_view text, std::span<const Value> inputs);

  Operation(std::string_view text, std::span<const Value> inputs);
  // Any op that needs no graph around it. `group_sizes` is as for InferAttrs, and `node_name` names the resource that
  // the op opens, if no attribute does.
  Operation(const Op& op, AttrMap attrs, std::span<const Value> inputs, std::span<const int> group_sizes,
            std::string_view node_name, FunctionSource* functions, ResourceContainer& resources);

  std::string_view name() const { return op_.name; }
  Attrs attrs() const { return {op_, attrs_, op_.name}; }
  // The attributes that the caller gave, as they were written.
  const std::string& attr_text() const { return attr_text_; }
  size_t output_count() const { return output_count_; }
  const Kernel& kernel() const { return kernel_; }
  // The resources of a stateful op, with those that end with it, such as its stream of seeded random numbers. Else
  // null.
  ResourceContainer* scope() const { return scope_.get(); }
  bool calls_functions() const { return CallsFunctions(op_); }
  bool uses_only_given_paths() const { return uses_only_given_paths_; }

 private:
  void Bind(std::span<const Value> inputs, std::span<const int> group_sizes, std::string_view node_name,
            FunctionSource* functions);

  const Op& op_;
  std::string attr_text_;
  Charge charge_;
  AttrMap attrs_;
  size_t output_count_ = 0;
  Kernel kernel_;
  std::unique_ptr<ResourceContainer> scope_;
  bool uses_only_given_paths_ = false;
};

std::vector<PortType> TypesOf(std::span<const Value> values);

}  // namespace plateau::core::eager
