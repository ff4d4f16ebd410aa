// Makes functions of Plateau's own ops. A node that no result or effect needs is left out, so a rule may emit freely.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/attr.h"
#include "stablehlo/module.h"

namespace plateau::core {
struct FunctionDef;
}

namespace plateau::core::stablehlo {

struct Step;

// An output of a step.
struct Output {
  Step* step = nullptr;
  int index = 0;
  DType dtype = DType::kInvalid;
  std::optional<double> value;  // Of a scalar constant that a double holds exactly.
};
using Port = const Output*;
using Ports = std::vector<Port>;

// A node, a constant, or a parameter of a function.
struct Step {
  size_t number = 0;
  int frame = -1;  // The function that it belongs to. A constant is made again in each that uses it.
  std::string op;  // Empty for a parameter.
  std::string_view origin;
  Ports inputs;
  AttrMap attrs;
  std::vector<Output> outputs;
};

// The attributes of a step. Dtypes that its inputs show need not be given.
class With {
 public:
  With& Int(std::string_view name, int64_t value);
  With& Bool(std::string_view name, bool value);
  With& Text(std::string_view name, std::string_view value);
  With& Type(std::string_view name, DType value);
  With& Ints(std::string_view name, const Integers& values);
  With& Types(std::string_view name, const Ports& ports);
  With& Types(std::string_view name, const std::vector<DType>& dtypes);
  With& Dims(std::string_view name, const Integers& dims);
  With& Func(std::string_view name, const FunctionAttr& function);
  With& Funcs(std::string_view name, const std::vector<FunctionAttr>& functions);

  AttrMap attrs;
};

// A function whose steps have all been emitted.
struct Body {
  int frame = 0;
  Ports parameters;
  Ports results;
  std::vector<Step*> effects;
  bool returns_captures = false;  // After its results, as the body of a loop must.
};

// Functions that all take the same values of the enclosing function after their parameters.
struct Closure {
  std::vector<FunctionAttr> functions;
  Ports captures;
  bool has_effects = false;
};

// What a lowering may spend.
struct Allowance {
  Account constants;
  Callback<void(size_t bytes)> charge;  // Throws once there has been too much.
};

using Functions = std::vector<std::shared_ptr<const FunctionDef>>;

class Emitter {
 public:
  // The names of the functions start with `prefix`.
  Emitter(std::string prefix, const Allowance& allowance);
  ~Emitter();

  void Charge(size_t bytes) const { allowance_.charge(bytes); }
  // The StableHLO op after which the next steps are named.
  void SetOrigin(std::string_view origin) { origin_ = origin; }

  // These give an equal step again if there is one.
  Port Emit(std::string_view op, const Ports& inputs, const With& with = {});
  Ports EmitAll(std::string_view op, const Ports& inputs, const With& with = {});
  // A step that runs even if nothing reads it, after the effects before it.
  Ports EmitEffect(std::string_view op, const Ports& inputs, const With& with = {});
  // Stands for what Plateau lacks. The compiler reports it by this name, if it is needed.
  Ports EmitMissing(std::string name, const Ports& inputs, const std::vector<DType>& dtypes, bool is_effect);

  // A matrix of weights as a product should take it. If it comes from outside the open function, it is packed there, so
  // that a loop does not do that in each round.
  Port Weights(Port matrix);

  Port Constant(DType dtype, const Integers& dims, std::string_view bytes);
  Port Scalar(DType dtype, double value);
  Port IntegerScalar(DType dtype, int64_t value);
  // As int32 if they all fit.
  Port Vector(const Integers& values);
  Port Cast(Port x, DType dtype);
  Port Bitcast(Port x, DType dtype);

  // Steps belong to the function that was opened last.
  void Open();
  Port Parameter(DType dtype);
  Body Close(Ports results);
  Closure Define(const std::vector<Body>& bodies);
  Functions TakeFunctions();

 private:
  struct State;

  Step& NewStep(std::string op, const Ports& inputs, const std::vector<DType>& dtypes);
  Ports Make(std::string_view op, const Ports& inputs, AttrMap attrs, bool is_effect);

  std::string prefix_;
  const Allowance& allowance_;
  std::string_view origin_;
  std::unique_ptr<State> state_;
};

// The step that makes `port`, if it is of this op.
inline const Step* MadeBy(Port port, std::string_view op) { return port->step->op == op ? port->step : nullptr; }

}  // namespace plateau::core::stablehlo
