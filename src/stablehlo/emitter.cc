#include "stablehlo/emitter.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

#include "format/tensor_proto.h"
#include "graph/graph.h"
#include "ops/convert.h"
#include "ops/registry.h"
#include "resource/packed_matrix.h"

namespace plateau::core::stablehlo {
namespace {

Ports OutputsOf(const Step& step) {
  Ports ports;
  for (const Output& output : step.outputs) ports.push_back(&output);
  return ports;
}

// Sets the attributes that the signature derives from the inputs.
void InferTypes(const OpSignature& signature, const Ports& inputs, AttrMap& attrs) {
  size_t next = 0;
  for (const OpSignature::Argument& argument : signature.inputs()) {
    if (const auto* list = attrs.FindAs<std::vector<DType>>(argument.type_attr)) {
      next += list->size();
      continue;
    }
    if (!argument.type_attr.empty()) attrs.Set(argument.type_attr, inputs.at(next)->dtype);
    const size_t count = argument.count_attr.empty() ? 1 : inputs.size() + 1 - signature.inputs().size();
    if (!argument.count_attr.empty()) attrs.Set(argument.count_attr, static_cast<int64_t>(count));
    next += count;
  }
}

// The steps that a body needs, by their numbers. What it reads of enclosing functions is added to `captures`.
std::map<size_t, const Step*> StepsNeeded(const Body& body, Ports& captures, std::map<Port, int32_t>& places) {
  std::map<size_t, const Step*> steps;
  Ports pending = body.results;
  const auto need = [&](const Step* step) {
    if (steps.emplace(step->number, step).second)
      pending.insert(pending.end(), step->inputs.begin(), step->inputs.end());
  };
  for (const Step* effect : body.effects) need(effect);
  while (!pending.empty()) {
    const Port port = pending.back();
    pending.pop_back();
    if (port->step->frame >= 0 && port->step->frame != body.frame) {
      if (places.emplace(port, captures.size()).second) captures.push_back(port);
    } else if (!port->step->op.empty()) {
      need(port->step);
    }
  }
  return steps;
}

void WriteBody(const Body& body, const std::map<size_t, const Step*>& steps, const Ports& captures,
               FunctionDef& function) {
  std::map<Port, int32_t> arguments;
  for (const Ports* ports : {&body.parameters, &captures}) {
    for (const Port port : *ports) {
      arguments.emplace(port, function.arguments.size());
      function.arguments.push_back({"argument", port->dtype});
    }
  }
  std::map<size_t, int32_t> ids;
  const auto edge = [&](Port port) {
    const auto argument = arguments.find(port);
    return argument != arguments.end() ? Edge{Edge::kArgument, argument->second}
                                       : Edge{ids.at(port->step->number), port->index};
  };
  for (const auto& [number, step] : steps) {
    ids.emplace(number, function.nodes.size());
    Node& node = function.nodes.emplace_back();
    node.name = fmt::format("{}.{}", step->origin, number);
    node.op = step->op;
    node.attrs = step->attrs;
    for (const Port input : step->inputs) node.inputs.push_back(edge(input));
  }
  for (const Step* effect : body.effects) {
    const int32_t id = ids.at(effect->number);
    if (!function.control_returns.empty()) function.nodes[id].control_inputs = {function.control_returns.back()};
    function.control_returns.push_back(id);
  }
  Ports results = body.results;
  if (body.returns_captures) results.insert(results.end(), captures.begin(), captures.end());
  for (const Port port : results) {
    function.results.push_back({"result", port->dtype});
    function.returns.push_back(edge(port));
  }
}

}  // namespace

// clang-format off
With& With::Int(std::string_view name, int64_t value) { attrs.Set(name, value); return *this; }
With& With::Bool(std::string_view name, bool value) { attrs.Set(name, value); return *this; }
With& With::Text(std::string_view name, std::string_view value) { attrs.Set(name, std::string(value)); return *this; }
With& With::Type(std::string_view name, DType value) { attrs.Set(name, value); return *this; }
With& With::Ints(std::string_view name, const Integers& values) { attrs.Set(name, values); return *this; }
With& With::Types(std::string_view name, const std::vector<DType>& dtypes) { attrs.Set(name, dtypes); return *this; }
With& With::Dims(std::string_view name, const Integers& dims) { attrs.Set(name, PartialShape(dims)); return *this; }
With& With::Func(std::string_view name, const FunctionAttr& function) { attrs.Set(name, function); return *this; }
// clang-format on

With& With::Funcs(std::string_view name, const std::vector<FunctionAttr>& functions) {
  attrs.Set(name, functions);
  return *this;
}

With& With::Types(std::string_view name, const Ports& ports) {
  std::vector<DType> dtypes;
  for (const Port port : ports) dtypes.push_back(port->dtype);
  return Types(name, dtypes);
}

struct Emitter::State {
  std::deque<Step> steps;
  std::vector<Body> open;
  int frames = 0;
  std::map<std::string, Step*> known;  // By op, inputs and attributes.
  Functions functions;
};

Emitter::Emitter(std::string prefix, const Allowance& allowance)
    : prefix_(std::move(prefix)), allowance_(allowance), state_(std::make_unique<State>()) {}

Emitter::~Emitter() = default;

Step& Emitter::NewStep(std::string op, const Ports& inputs, const std::vector<DType>& dtypes) {
  constexpr size_t kBytesOfStep = 1024, kBytesOfPort = 128;  // With its attributes, its key and its node.
  Charge(kBytesOfStep + op.size() + kBytesOfPort * (inputs.size() + dtypes.size()));
  Step& step = state_->steps.emplace_back();
  step.number = state_->steps.size();
  step.frame = state_->open.back().frame;
  step.op = std::move(op);
  step.origin = origin_;
  step.inputs = inputs;
  for (const DType dtype : dtypes) step.outputs.push_back({&step, static_cast<int>(step.outputs.size()), dtype});
  return step;
}

Ports Emitter::Make(std::string_view name, const Ports& inputs, AttrMap attrs, bool is_effect) {
  const Op* op = FindOp(name);
  if (op == nullptr) throw Internal("there is no op named {}", name);
  for (const Port input : inputs) {
    if (input == nullptr) throw InvalidArgument("expected a tensor, got a tuple");
  }
  InferTypes(op->parsed, inputs, attrs);
  std::string key(name);
  for (const Port input : inputs) key += fmt::format(" {}:{}", input->step->number, input->index);
  AppendKey(attrs, key);
  Step*& known = state_->known[key];
  const bool is_pure = !is_effect && !op->Has(kStateful);
  if (is_pure && known != nullptr && std::ranges::count(state_->open, known->frame, &Body::frame) > 0)
    return OutputsOf(*known);

  std::vector<DType> dtypes;
  for (const PortType& type : op->parsed.OutputTypes(attrs)) dtypes.push_back(type.dtype);
  Charge(3 * key.size());
  known = &NewStep(std::string(name), inputs, dtypes);
  known->attrs = std::move(attrs);
  if (is_effect) state_->open.back().effects.push_back(known);
  return OutputsOf(*known);
}

Port Emitter::Emit(std::string_view op, const Ports& inputs, const With& with) {
  return EmitAll(op, inputs, with).at(0);
}

Ports Emitter::EmitAll(std::string_view op, const Ports& inputs, const With& with) {
  return Make(op, inputs, with.attrs, false);
}

Ports Emitter::EmitEffect(std::string_view op, const Ports& inputs, const With& with) {
  return Make(op, inputs, with.attrs, true);
}

Ports Emitter::EmitMissing(std::string name, const Ports& inputs, const std::vector<DType>& dtypes, bool is_effect) {
  Step& step = NewStep(std::move(name), inputs, dtypes);
  if (is_effect) state_->open.back().effects.push_back(&step);
  return OutputsOf(step);
}

Port Emitter::Weights(Port matrix) {
  const int frame = matrix->step->frame;
  if (MadeBy(matrix, "_XlaArgument") == nullptr || matrix->dtype != DType::kFloat32 ||
      frame == state_->open.back().frame)
    return matrix;
  const Port packed = Emit("_PackMatrix", {matrix}, With().Int("packing", static_cast<int64_t>(Packing::kLastAxis)));
  packed->step->frame = frame;
  return Emit("_XlaPacked", {matrix, packed});
}

Port Emitter::Constant(DType dtype, const Integers& dims, std::string_view bytes) {
  const Shape shape(dims);
  if (dtype == DType::kInvalid) throw InvalidArgument("a constant is of no known dtype");
  if (bytes.size() % ElementSize(dtype) != 0 || bytes.size() / ElementSize(dtype) != shape.size())
    throw InvalidArgument("a constant of {} bytes is no {}{}", bytes.size(), dtype, shape);
  // A large constant is identified by its address in the module, which does not change. Booleans are always compared by
  // value, because they may have been unpacked into a temporary buffer.
  constexpr size_t kLargestCompared = 256;
  const bool is_compared = bytes.size() <= kLargestCompared || dtype == DType::kBool;
  const std::string key = is_compared ? fmt::format("{}{}={}", dtype, shape, bytes)
                                      : fmt::format("{}{}@{}", dtype, shape, static_cast<const void*>(bytes.data()));
  Charge(key.size());
  Step*& known = state_->known[key];
  if (known != nullptr) return known->outputs.data();

  Tensor tensor = Tensor::Allocate(allowance_.constants, dtype, shape);
  if (!bytes.empty()) std::memcpy(tensor.mutable_bytes(), bytes.data(), bytes.size());
  NormalizeBools(tensor);
  const std::shared_ptr<const Blob> blob = Blob::Copy(allowance_.constants, EncodeTensor(tensor));
  Step& step = NewStep("Const", {}, {dtype});
  step.frame = -1;
  step.attrs.Set("dtype", dtype);
  step.attrs.Set("value", TensorAttr{blob, blob->bytes(), dtype, PartialShape(shape)});
  if (dims.empty() && (IsFloat(dtype) || IsInteger(dtype) || dtype == DType::kBool)) {
    double value = 0;
    Tensor wide = Tensor::Borrow(DType::kFloat64, {}, &value);
    ConvertElements(tensor, wide);
    if (IsFloat(dtype) || std::abs(value) < 0x1p53) step.outputs[0].value = value;
  }
  known = &step;
  return step.outputs.data();
}

Port Emitter::Scalar(DType dtype, double value) {
  if (IsInteger(dtype)) return IntegerScalar(dtype, static_cast<int64_t>(value));
  alignas(16) char bytes[16] = {};
  Tensor narrow = Tensor::Borrow(dtype, {}, bytes);
  if (value != 0 || std::signbit(value)) ConvertElements(Tensor::Borrow(DType::kFloat64, {}, &value), narrow);
  return Constant(dtype, {}, {bytes, ElementSize(dtype)});
}

Port Emitter::IntegerScalar(DType dtype, int64_t value) {
  if (!IsInteger(dtype)) throw InvalidArgument("expected integers, got {}", dtype);
  return Constant(dtype, {}, {reinterpret_cast<const char*>(&value), ElementSize(dtype)});
}

Port Emitter::Vector(const Integers& values) {
  if (values.size() > 2 * kMaxRank) throw InvalidArgument("{} values are too many for the axes", values.size());
  const bool fits = std::ranges::all_of(values, [](int64_t value) { return value == static_cast<int32_t>(value); });
  std::string bytes;
  for (const int64_t& value : values) bytes.append(reinterpret_cast<const char*>(&value), fits ? 4 : 8);
  return Constant(fits ? DType::kInt32 : DType::kInt64, {std::ssize(values)}, bytes);
}

Port Emitter::Cast(Port x, DType dtype) {
  if (x->dtype == dtype) return x;
  const bool is_small_whole = x->value && std::abs(*x->value) <= 1 << 24 && *x->value == std::trunc(*x->value);
  if (is_small_whole && (IsInteger(dtype) || IsFloat(dtype))) return Scalar(dtype, *x->value);
  return Emit("Cast", {x}, With().Type("DstT", dtype));
}

Port Emitter::Bitcast(Port x, DType dtype) {
  return x->dtype == dtype ? x : Emit("Bitcast", {x}, With().Type("type", dtype));
}

void Emitter::Open() { state_->open.push_back({state_->frames++}); }

Port Emitter::Parameter(DType dtype) {
  return state_->open.back().parameters.emplace_back(NewStep("", {}, {dtype}).outputs.data());
}

Body Emitter::Close(Ports results) {
  Body body = std::move(state_->open.back());
  state_->open.pop_back();
  body.results = std::move(results);
  return body;
}

Closure Emitter::Define(const std::vector<Body>& bodies) {
  Closure closure;
  std::map<Port, int32_t> places;
  std::vector<std::map<size_t, const Step*>> steps;
  steps.reserve(bodies.size());
  for (const Body& body : bodies) steps.push_back(StepsNeeded(body, closure.captures, places));
  for (size_t i = 0; i < bodies.size(); ++i) {
    Charge(sizeof(FunctionDef) + 2 * sizeof(Node) * (steps[i].size() + closure.captures.size()));
    auto function = std::make_shared<FunctionDef>();
    function->name = fmt::format("{}.{}", prefix_, state_->functions.size());
    WriteBody(bodies[i], steps[i], closure.captures, *function);
    closure.functions.push_back({function->name});
    closure.has_effects |= !bodies[i].effects.empty();
    state_->functions.push_back(std::move(function));
  }
  return closure;
}

Functions Emitter::TakeFunctions() { return std::move(state_->functions); }

}  // namespace plateau::core::stablehlo
