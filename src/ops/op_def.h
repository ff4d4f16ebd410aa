// How an op is defined. A family's file includes "ops/op.h", lists its ops in a table, and registers the table:
//
//   constexpr OpDef kOps[] = {{"Where", "input: T -> index: int64; T = bool", PrepareWhere}};
//   const OpFamily kFamily("Arrays", kOps);
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace plateau::core {

class Attrs;
class Kernel;
class ShapeContext;

// What the compiler may assume about an op. With none, the outputs depend on the inputs and attributes alone.
using Traits = uint32_t;
inline constexpr Traits kPure = 0;
// Has effects, or may answer differently each time: never folded, hoisted or merged, and run even if unused in a
// function that asks for that.
inline constexpr Traits kStateful = 1 << 0;
// Returns the same handle for the whole life of a session, so a plan need ask only once.
inline constexpr Traits kOpensResource = 1 << 1 | kStateful;
// Only reads the variable at input 0. Any other op that is given a variable is taken to write it.
inline constexpr Traits kReadsVariable = 1 << 2 | kStateful;
// Each output is the input of the same number.
inline constexpr Traits kForwardsInputs = 1 << 3;
// Runs even when an input is dead, and may leave outputs dead.
inline constexpr Traits kAcceptsDead = 1 << 4;
// May leave outputs dead.
inline constexpr Traits kMakesDead = 1 << 5;
// The kernel sees float32 wherever the node has float16 or bfloat16, in attributes and tensors alike.
inline constexpr Traits kWidensHalves = 1 << 6;
// The kernel sees int32 wherever the node has an 8-bit or 16-bit integer. Outputs wrap around as they narrow.
inline constexpr Traits kWidensSmallIntegers = 1 << 7;
inline constexpr Traits kWidens = kWidensHalves | kWidensSmallIntegers;

struct OpDef {
  // TensorFlow's name. The compiler's own start with an underscore, and are refused in a model: see "private_ops.h".
  std::string_view name;

  // "inputs -> outputs; attributes", as tools/op_signature.py prints it.
  //
  // An argument is `name: T`, where T is a dtype or an attribute that holds a dtype or a list of them; `name: N * T`
  // for N of them; or `name: Ref(T)`, for which the kernel gets or gives a handle to a Variable. An attribute is
  // `name` or `name = default`; those that an argument mentions are listed only to give a default. A node with any
  // other attribute is refused, since ignoring it could change the answer.
  std::string_view signature;

  // Reads the attributes and picks the code for the dtypes, once, when a graph is compiled. Throws UNIMPLEMENTED
  // for what Plateau lacks and INVALID_ARGUMENT for what TensorFlow refuses too.
  Kernel (*prepare)(const Attrs& attrs);

  Traits traits = kPure;

  // Says what is known of the outputs' shapes before a run: see "shape_context.h". Without a rule they are unknown.
  void (*shapes)(ShapeContext& context) = nullptr;

  constexpr bool Has(Traits wanted) const { return (traits & wanted) == wanted; }
};

// Registers a table of ops when the library loads. The name is a heading of docs/ops.md.
class OpFamily {
 public:
  OpFamily(std::string_view name, std::span<const OpDef> ops) noexcept;

  static const OpFamily* first();
  const OpFamily* next() const { return next_; }
  std::string_view name() const { return name_; }
  std::span<const OpDef> ops() const { return ops_; }

 private:
  std::string_view name_;
  std::span<const OpDef> ops_;
  const OpFamily* next_;
};

}  // namespace plateau::core
