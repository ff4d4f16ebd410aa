// Walks the ops of a module, and has a rule turn each into Plateau's own.
#pragma once

#include <map>
#include <span>

#include "stablehlo/array.h"

namespace plateau::core::stablehlo {

class Lowering {
 public:
  // `callbacks` are the TensorFlow functions that the module may call.
  Lowering(const Module& module, Emitter& emitter, std::vector<FunctionAttr> callbacks);

  Emitter& emitter() const { return emitter_; }
  const std::vector<FunctionAttr>& callbacks() const { return callbacks_; }
  const Region& Function(std::string_view name) const;

  // Emits the region's ops into the open function, and gives its results.
  Arrays Inline(const Region& region, const Arrays& arguments);
  // A value of a region that has been inlined, as of the last time.
  const Array& ValueOf(int32_t value) const;
  // Whether a region on scalars would also work on whole tensors, element by element.
  bool IsPointwise(const Region& region, int depth = 0) const;

  bool checks_shapes = true;  // Whether the module's assertions about its dimensions apply.

 private:
  void Lower(const Operation& op);

  Emitter& emitter_;
  std::vector<FunctionAttr> callbacks_;
  std::map<std::string_view, const Region*> functions_;
  std::map<int32_t, Array> values_;
  int depth_ = 0;
};

// One op that is being lowered.
struct Site {
  const Array& operand(size_t i) const { return operands.at(i); }
  Port whole(size_t i) const { return Whole(e, operand(i)); }
  const Type& type(size_t result = 0) const { return *op.results.at(result).type; }
  Arrays OperandsFrom(size_t first, size_t count = SIZE_MAX) const;

  // A missing attribute is INVALID_ARGUMENT, but for a list, which is then `count` times `fallback`.
  const Attribute& Attr(std::string_view name) const;
  int64_t Int(std::string_view name) const { return Attr(name).integer; }
  Integers Ints(std::string_view name, size_t count = 0, int64_t fallback = 0) const;

  // The dimensions of a result, from its type or else from an operand that lists them.
  Dims StaticDims(size_t result = 0) const;
  Dims DimsFrom(size_t operand, size_t result = 0) const;

  // Each adds the next result. A tensor without dimensions takes those of the result's type.
  void Give(Array result) { results.push_back(std::move(result)); }
  void Give(Port whole);
  void Give(Port port, const Integers& axes);

  Lowering& lowering;
  Emitter& e;
  const Operation& op;
  Arrays operands;
  Arrays results;
};

// Throws UNIMPLEMENTED with a phrase such as "in four dimensions" for a form that Plateau lacks. A rule reads lists
// that come from the module with `at`, and std::out_of_range then means that the op is malformed.
struct Rule {
  std::string_view name;
  void (*lower)(Site& s);
};

// The integers or booleans of a small tensor.
Integers IntegersOf(const Attribute& tensor);

const Rule* FindPointwiseRule(std::string_view name);
std::span<const Rule> MovementRules();
std::span<const Rule> ProductRules();
std::span<const Rule> ReductionRules();
std::span<const Rule> ControlRules();
std::span<const Rule> CustomCallRules();  // By the name of the target.
const Rule* FindRule(std::span<const Rule> rules, std::string_view name);

// What the files of rules share.

// A pointwise op of StableHLO without attributes, such as "add".
Array Apply(Emitter& e, std::string_view name, const Arrays& operands);
Array Converted(Emitter& e, const Array& x, DType dtype);
// Integers that are ordered as the floats are in IEEE's total order, and the way back.
Port OrderKey(Emitter& e, Port x);
Port FromOrderKey(Emitter& e, Port key, DType dtype);
Port Padded(Emitter& e, Port x, Port value, const Dims& low, const Dims& high, const Dims& interior);

// The name of the one op that a body applies to its two arguments, "replace" if it gives the second, or else nothing.
std::string_view CombinerOf(const Region& body);
// Emits a private op that takes a function of scalars.
Ports EmitWithBody(Site& s, std::string_view op, Ports inputs, With with, const Region& body);

struct Window {
  Dims sizes, strides, base_dilations, dilations;
  Dims padding;  // Before and after each axis in turn.
};
// The first operands are the inputs and their initial values, one of each for each result.
void ReduceWindows(Site& s, const Region& body, const Window& window);
// Along one axis, in the order of a comparison that takes two elements of each operand in turn.
Arrays Sorted(Site& s, const Arrays& operands, int64_t axis, const Region& is_less);
Array Sliced(Emitter& e, const Array& x, const Dims& starts, const Dims& limits, const Integers& strides,
             const Integers& declared);
Array IotaArray(Emitter& e, DType dtype, const Dims& dims, int64_t axis);
// By "add", "maximum" or the like, starting from its neutral value.
Array Reduced(Emitter& e, const Array& operand, const Integers& axes, std::string_view combiner);
void RandomBits(Site& s, int64_t algorithm, const Dims& dims);
Array MatrixTransposed(const Array& x);
Array Cholesky(Emitter& e, const Array& a, bool is_lower);

struct Triangle {
  bool is_left, is_lower, is_transposed, is_conjugated, has_unit_diagonal;
};
Array SolveTriangle(Emitter& e, Array a, Array b, const Triangle& form);

}  // namespace plateau::core::stablehlo
