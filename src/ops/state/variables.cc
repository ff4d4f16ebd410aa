// Opening, reading and assigning variables. Ref variables and resource variables are the same object here.
#include "ops/array/combine.h"
#include "ops/array/variable_input.h"
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "resource/container.h"
#include "resource/packed_matrix.h"
#include "resource/variable.h"

namespace plateau::core {
namespace {

std::shared_ptr<Variable> NewVariable(const KernelContext& c, const std::string& name, DType dtype) {
  return std::make_shared<Variable>(c.account().budget, name, dtype);
}

Kernel PrepareOpenVariable(const Attrs& attrs) {
  // TensorFlow's name for a variable that belongs to its handles alone.
  if (attrs.Text("shared_name") == "cd2c89b7-88b7-44c8-ad83-06c2a9158347") {
    return [name = std::string(attrs.node_name()), dtype = attrs.Type("dtype")](KernelContext& c) {
      c.SetHandleOutput(0, DType::kResource, NewVariable(c, name, dtype));
    };
  }
  return [name = attrs.ResourceName(), dtype = attrs.Type("dtype")](KernelContext& c) {
    auto variable = c.run().resources.FindOrCreate<Variable>(name, [&] { return NewVariable(c, name, dtype); });
    if (variable->dtype() != dtype)
      throw InvalidArgument("variable '{}' holds {}, not {}", name, variable->dtype(), dtype);
    c.SetHandleOutput(0, DType::kResource, std::move(variable));
  };
}

// It belongs to its handles alone, so a run that fails before DestroyTemporaryVariable leaves nothing behind.
Kernel PrepareTemporary(const Attrs& attrs) {
  const std::optional<Shape> shape = attrs.DeclaredShape("shape").ToShape();
  if (!shape)
    throw InvalidArgument("shape: expected every dimension to be known, got {}", attrs.DeclaredShape("shape"));
  return [name = std::string(attrs.node_name()), dtype = attrs.Type("dtype"), shape = *shape](KernelContext& c) {
    Tensor zeros = c.Temporary(dtype, shape);
    FillZeros(zeros);
    std::shared_ptr<Variable> variable = NewVariable(c, name, dtype);
    variable->Assign(std::move(zeros));
    c.SetHandleOutput(0, DType::kResource, std::move(variable));
  };
}

Kernel PrepareRead(const Attrs& attrs) {
  return [dtype = attrs.Type(attrs.Has("dtype") ? "dtype" : "T")](KernelContext& c) {
    c.SetOutput(0, VariableInput(c, dtype).Read());
  };
}

Kernel PrepareReadPacked(const Attrs& attrs) {
  return [packing = static_cast<Packing>(attrs.Int("packing"))](KernelContext& c) {
    c.SetOutput(0, c.Input(0).As<Variable>().ReadPacked(packing));
  };
}

Kernel PreparePack(const Attrs& attrs) {
  return [packing = static_cast<Packing>(attrs.Int("packing"))](KernelContext& c) {
    c.SetHandleOutput(0, DType::kVariant,
                      std::make_shared<PackedMatrix>(c.run().AccountFor(Use::kWeights), c.Input(0), packing));
  };
}

Kernel PrepareAssign(const Attrs& attrs) {
  return [validate_shape = attrs.Bool("validate_shape")](KernelContext& c) {
    Variable& variable = c.Input(0).As<Variable>();
    if (validate_shape && variable.initialized()) {
      const Shape held = variable.Read().shape();
      if (held != c.Input(1).shape()) {
        throw InvalidArgument("variable '{}' has the shape {}, and cannot be assigned {}", variable.name(), held,
                              c.Input(1));
      }
    }
    variable.Assign(c.TakeInput(1));
    if (c.output_count() > 0) c.SetOutput(0, c.TakeInput(0));
  };
}

template <Combine kHow>
Kernel PrepareAccumulate(const Attrs& attrs) {
  RequireCombinable(kHow, attrs.Type(attrs.Has("dtype") ? "dtype" : "T"));
  return [](KernelContext& c) {
    const Tensor& change = c.Input(1);
    // In TensorFlow a resource variable does not exist until it has a value.
    if (const Variable& variable = c.Input(0).As<Variable>(); c.output_count() == 0 && !variable.initialized())
      throw NotFound("variable '{}' has no value: no checkpoint or init op has given it one", variable.name());
    UpdateVariable(c, change.dtype(), [&](Tensor& value) {
      if (value.shape() != change.shape())
        throw InvalidArgument("value: expected the variable's shape {}, got {}", value.shape(), change.shape());
      constexpr int64_t kOnlyRow[] = {0};
      CombineRows(kHow, change, {}, value, kOnlyRow, value.size());
    });
  };
}

void IsInitialized(KernelContext& c) { c.Output<bool>(0, {})[0] = c.Input(0).As<Variable>().initialized(); }

Kernel PrepareShape(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    const Shape shape = Variable::Loan(c.Input(0).As<Variable>(), 0).value().shape();
    c.SetIndexOutput(0, dtype, {shape.rank()}, shape.dims());
  };
}

Kernel PrepareCountUpTo(const Attrs& attrs) {
  return ForTypes<IndexTypes>(attrs.Type("T"), [limit = attrs.Int("limit")]<class T>(KernelContext& c) {
    T& before = c.Output<T>(0, {})[0];
    c.Input(0).As<Variable>().Update([&](Tensor& value) {
      if (value.rank() != 0) throw InvalidArgument("expected a scalar variable, got {}", value);
      T& count = value.MutableValues<T>()[0];
      if (count >= limit) throw OutOfRange("the count has reached its limit of {}", limit);
      before = std::exchange(count, WrappingAdd<T>(count, 1));
    });
  });
}

// The name stays taken, by a resource that is as good as new, because plans hold handles to it.
void DestroyResource(KernelContext& c) {
  for (const Handle& resource : c.Input(0).Values<Handle>()) {
    if (resource) resource->Close();
  }
}

Kernel PrepareOnLoan(const Attrs&) { throw Internal("the kernel of a lookup in a variable comes from the compiler"); }

void DoNothing(KernelContext&) {}

void HandleShape(ShapeContext& c) {
  c.Set({});
  c.Output().held = c.attrs().DeclaredShape("shape");
}

void AssignedShape(ShapeContext& c) {
  shapes::Like<1>(c);
  if (c.attrs().Has("validate_shape") && !c.attrs().Bool("validate_shape")) return;
  c.Output().shape = c.Input(0).shape.MergedWith(c.Input(1).shape).value_or(c.Input(1).shape);
}

void HeldShape(ShapeContext& c) { c.Output().shape = c.Input(0).held; }

constexpr OpDef kOps[] = {
    {"VarHandleOp",
     "-> resource: resource; container = '', shared_name = '', debug_name = '', dtype, shape, allowed_devices = []",
     PrepareOpenVariable, kOpensResource, HandleShape},
    {"Variable", "-> ref: Ref(dtype); shape, container = '', shared_name = ''", PrepareOpenVariable, kOpensResource},
    {"VariableV2", "-> ref: Ref(dtype); shape, container = '', shared_name = ''", PrepareOpenVariable, kOpensResource,
     shapes::Declared},
    {"TemporaryVariable", "-> ref: Ref(dtype); shape, var_name = ''", PrepareTemporary, kStateful, shapes::Declared},
    {"DestroyTemporaryVariable", "ref: Ref(T) -> value: T; var_name", PrepareRead, kStateful, shapes::Like<0>},
    {"ReadVariableOp", "resource: resource -> value: dtype", PrepareRead, kReadsVariable, HeldShape},
    {"VariableShape", "input: resource -> output: out_type; out_type = int32", PrepareShape, kReadsVariable,
     shapes::OfRanks<1>},
    {"VarIsInitializedOp", "resource: resource -> is_initialized: bool", Plain<IsInitialized>, kReadsVariable,
     shapes::Scalars},
    {"IsVariableInitialized", "ref: Ref(dtype) -> is_initialized: bool", Plain<IsInitialized>, kReadsVariable,
     shapes::Scalars},
    {"AssignVariableOp", "resource: resource, value: dtype ->; validate_shape = false", PrepareAssign, kStateful},
    {"Assign", "ref: Ref(T), value: T -> output_ref: Ref(T); validate_shape = true, use_locking = true", PrepareAssign,
     kStateful, AssignedShape},
    {"AssignAddVariableOp", "resource: resource, value: dtype ->", PrepareAccumulate<Combine::kAdd>, kStateful},
    {"AssignSubVariableOp", "resource: resource, value: dtype ->", PrepareAccumulate<Combine::kSubtract>, kStateful},
    {"AssignAdd", "ref: Ref(T), value: T -> output_ref: Ref(T); use_locking = false", PrepareAccumulate<Combine::kAdd>,
     kStateful, AssignedShape},
    {"AssignSub", "ref: Ref(T), value: T -> output_ref: Ref(T); use_locking = false",
     PrepareAccumulate<Combine::kSubtract>, kStateful, AssignedShape},
    {"CountUpTo", "ref: Ref(T) -> output: T; limit", PrepareCountUpTo, kStateful, shapes::Scalars},
    {"ResourceCountUpTo", "resource: resource -> output: T; limit", PrepareCountUpTo, kStateful, shapes::Scalars},
    {"DestroyResourceOp", "resource: resource ->; ignore_lookup_error = true", Plain<DestroyResource>, kStateful},
    {"DisableCopyOnRead", "resource: resource ->", Plain<DoNothing>, kReadsVariable},
    {"_ReadPackedVariable", "resource: resource -> packed: variant; packing", PrepareReadPacked, kReadsVariable},
    {"_OnLoan", "inputs: T -> output: dtype", PrepareOnLoan, kReadsVariable},
    {"_PackMatrix", "weights: float32 -> packed: variant; packing", PreparePack},
};
const OpFamily kFamily("State", kOps);

}  // namespace
}  // namespace plateau::core
