#include "stablehlo/lowering.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "base/pace.h"

namespace plateau::core::stablehlo {
namespace {

std::string_view TextOf(const Operation& op, std::string_view attribute) {
  const Attribute* text = op.Find(attribute);
  return text == nullptr ? "" : text->bytes;
}

// Hints for spreading a program over devices, and the casts that surround them.
bool IsHint(const Operation& op) {
  return (op.dialect == "sdy" && (op.name == "sharding_constraint" || op.name == "reshard")) ||
         (op.dialect == "builtin" && op.name == "unrealized_conversion_cast");
}

const Rule* RuleFor(const Operation& op) {
  if (op.dialect != "vhlo" || op.is_newer) return nullptr;
  if (op.name == "custom_call") return FindRule(CustomCallRules(), TextOf(op, "call_target_name"));
  for (const auto rules : {MovementRules(), ProductRules(), ReductionRules(), ControlRules()}) {
    if (const Rule* rule = FindRule(rules, op.name)) return rule;
  }
  return FindPointwiseRule(op.name);
}

std::string FullName(const Operation& op) {
  constexpr size_t kLongestName = 100;
  const std::string_view dialect = op.dialect == "vhlo" ? "stablehlo" : op.dialect.substr(0, kLongestName);
  const std::string name = fmt::format("{}.{}", dialect, op.name.substr(0, kLongestName));
  return op.name == "custom_call" ? fmt::format("{} @{}", name, TextOf(op, "call_target_name").substr(0, kLongestName))
                                  : name;
}

void GiveMissing(Site& s, std::string name) {
  Ports inputs;
  for (const Array& operand : s.operands) {
    if (operand.port != nullptr) inputs.push_back(operand.port);
  }
  std::vector<DType> dtypes;
  const Attribute* has_side_effect = s.op.Find("has_side_effect");
  bool is_effect = s.op.results.empty() || (has_side_effect != nullptr && has_side_effect->integer != 0);
  for (const Definition& result : s.op.results) {
    dtypes.push_back(result.type->dtype == DType::kInvalid ? DType::kBool : result.type->dtype);
    is_effect |= result.type->kind == Type::Kind::kToken;
  }
  s.results.clear();
  for (const Port port : s.e.EmitMissing(std::move(name), inputs, dtypes, is_effect)) s.Give(port);
}

// Checks a result against its type, and takes from that what the rule did not know.
void Reconcile(Array& result, const Type& type) {
  if (type.kind != Type::Kind::kTensor) return;
  if (result.dtype() != type.dtype || result.dims.size() != type.dims.size()) {
    throw InvalidArgument("it gives {} of rank {}, but declares {} of rank {}", result.dtype(), result.rank(),
                          type.dtype, type.dims.size());
  }
  for (size_t axis = 0; axis < type.dims.size(); ++axis) {
    if (type.dims[axis] == kDynamic) continue;
    if (result.dims[axis].is_known() && !result.dims[axis].Is(type.dims[axis]))
      throw InvalidArgument("it gives a dimension of {}, but declares {}", result.dims[axis].value, type.dims[axis]);
    result.dims[axis] = {type.dims[axis]};
  }
}

}  // namespace

const Rule* FindRule(std::span<const Rule> rules, std::string_view name) {
  const auto found = std::ranges::find(rules, name, &Rule::name);
  return found == rules.end() ? nullptr : &*found;
}

Lowering::Lowering(const Module& module, Emitter& emitter, std::vector<FunctionAttr> callbacks)
    : emitter_(emitter), callbacks_(std::move(callbacks)) {
  for (const Operation& op : module.operations) {
    if (op.name != "func" || op.regions.size() != 1) continue;
    if (op.dialect != "vhlo") throw Unimplemented("a module that is not in the versioned dialect, VHLO");
    functions_.emplace(TextOf(op, "sym_name"), op.regions.data());
  }
}

const Region& Lowering::Function(std::string_view name) const {
  const auto found = functions_.find(name);
  if (found == functions_.end()) throw InvalidArgument("the module has no function named '{}'", name);
  return *found->second;
}

const Array& Lowering::ValueOf(int32_t value) const {
  const auto found = values_.find(value);
  if (found == values_.end()) throw InvalidArgument("a value is used before it is defined");
  return found->second;
}

Arrays Lowering::Inline(const Region& region, const Arrays& arguments) {
  if (arguments.size() != region.arguments.size())
    throw InvalidArgument("expected {} arguments, got {}", region.arguments.size(), arguments.size());
  if (region.operations.empty() || region.operations.back().name != "return")
    throw InvalidArgument("a region does not end with a return");
  if (++depth_ > kMostNesting) throw InvalidArgument("functions call themselves, or nest over {} deep", kMostNesting);
  emitter_.Charge(sizeof(Array) * (1 + arguments.size() + region.operations.back().operands.size()));
  for (size_t i = 0; i < arguments.size(); ++i) values_[region.arguments[i].value] = arguments[i];
  for (size_t i = 0; i + 1 < region.operations.size(); ++i) Lower(region.operations[i]);
  --depth_;
  Arrays results;
  for (const int32_t value : region.operations.back().operands) results.push_back(ValueOf(value));
  return results;
}

bool Lowering::IsPointwise(const Region& region, int depth) const {
  constexpr int kDeepestCall = 4;
  emitter_.Charge(region.operations.size());  // So that calls cannot multiply the work without end.
  return std::ranges::all_of(region.operations, [&](const Operation& op) {
    if (std::ranges::any_of(op.results, [](const Definition& result) { return !result.type->dims.empty(); }))
      return false;
    if (op.name == "call") return depth < kDeepestCall && IsPointwise(Function(TextOf(op, "callee")), depth + 1);
    return op.name == "return" || op.name == "constant" || op.name == "broadcast_in_dim" ||
           FindPointwiseRule(op.name) != nullptr;
  });
}

void Lowering::Lower(const Operation& op) {
  CountWork(256);
  emitter_.Charge(2 * sizeof(Array) * (1 + op.operands.size() + op.results.size()));
  Site s{*this, emitter_, op};
  try {
    for (const int32_t value : op.operands) s.operands.push_back(ValueOf(value));
    // A custom call may be given the shapes of its results as well, last of all.
    s.operands.resize(s.operands.size() - std::min(s.operands.size(), s.Ints("indices_of_shape_operands").size()));
    constexpr std::string_view kTakeTuples[] = {"call", "composite", "get_tuple_element", "optimization_barrier",
                                                "tuple"};
    const bool has_tuple = std::ranges::count(s.operands, nullptr, &Array::port) > 0;
    const Rule* rule = RuleFor(op);
    emitter_.SetOrigin(rule != nullptr ? op.name : "stablehlo");
    const auto is_unsupported = [](const Definition& result) { return result.type->kind == Type::Kind::kUnsupported; };
    const auto unsupported = std::ranges::find_if(op.results, is_unsupported);
    // An op that reads an unsupported value is not reported separately, because the cause has been reported already.
    const auto is_stand_in = [](const Array& x) {
      return x.port != nullptr && x.port->step->op.starts_with("StableHLO");
    };
    const auto stand_in = std::ranges::find_if(s.operands, is_stand_in);
    if (IsHint(op)) {
      s.results = s.operands;
    } else if (unsupported != op.results.end()) {
      GiveMissing(s, fmt::format("StableHLO with {}", unsupported->type->what));
    } else if (stand_in != s.operands.end()) {
      GiveMissing(s, stand_in->port->step->op);
    } else if (rule == nullptr) {
      GiveMissing(s, FullName(op));
    } else if (has_tuple && std::ranges::count(kTakeTuples, op.name) == 0) {
      GiveMissing(s, FullName(op) + " on tuples");
    } else {
      try {
        rule->lower(s);
      } catch (const Error& error) {
        if (error.code() != Code::kUnimplemented) throw;
        GiveMissing(s, fmt::format("{} {}", FullName(op), error.message()));
      }
    }
    if (s.results.size() != op.results.size())
      throw InvalidArgument("it gives {} results, but declares {}", s.results.size(), op.results.size());
    for (size_t i = 0; i < s.results.size(); ++i) {
      Reconcile(s.results[i], *op.results[i].type);
      values_[op.results[i].value] = std::move(s.results[i]);
    }
  } catch (Error& error) {
    if (op.name != "call") error.Prepend(FullName(op));
    throw;
  } catch (const std::out_of_range&) {
    throw InvalidArgument("{}: its operands, attributes and results do not fit each other", FullName(op));
  }
}

Integers IntegersOf(const Attribute& tensor) {
  if (tensor.type == nullptr) return {};
  const DType dtype = tensor.type->dtype;
  const int64_t count = Shape(tensor.type->dims).size();
  if (count > 2 * kMaxRank || (dtype != DType::kInt64 && dtype != DType::kInt32 && dtype != DType::kBool))
    throw InvalidArgument("expected a few integers, got {} of {}", count, dtype);
  const size_t width = ElementSize(dtype), size = tensor.bytes.size();
  const bool is_packed = dtype == DType::kBool && size < count;
  if (!is_packed && size != width && size != width * count) throw InvalidArgument("a list has the wrong size");
  Integers values(count);
  for (int64_t i = 0; i < count; ++i) {
    if (is_packed) {
      values[i] = tensor.bytes.at(size == 1 ? 0 : i / 8) >> (i % 8) & 1;
    } else {
      std::memcpy(&values[i], tensor.bytes.data() + (size == width ? 0 : i * width), width);
      if (dtype == DType::kInt32) values[i] = static_cast<int32_t>(values[i]);
    }
  }
  return values;
}

Arrays Site::OperandsFrom(size_t first, size_t count) const {
  Arrays some;
  for (size_t i = first; count == SIZE_MAX ? i < operands.size() : i < first + count; ++i) some.push_back(operand(i));
  return some;
}

const Attribute& Site::Attr(std::string_view name) const {
  const Attribute* attribute = op.Find(name);
  if (attribute == nullptr) throw InvalidArgument("the attribute '{}' is missing", name);
  return *attribute;
}

Integers Site::Ints(std::string_view name, size_t count, int64_t fallback) const {
  const Attribute* attribute = op.Find(name);
  Integers values = attribute == nullptr ? Integers() : IntegersOf(*attribute);
  if (values.empty()) values.assign(count, fallback);
  if (count > 0 && values.size() != count)
    throw InvalidArgument("{}: expected {} values, got {}", name, count, values.size());
  return values;
}

Dims Site::StaticDims(size_t result) const {
  if (PlaceOf(type(result).dims, kDynamic) >= 0) throw InvalidArgument("its result must have a fixed shape");
  return Known(type(result).dims);
}

Dims Site::DimsFrom(size_t shape_operand, size_t result) const {
  Dims dims = ElementsOf(e, operand(shape_operand));
  const Integers& declared = type(result).dims;
  for (size_t axis = 0; axis < declared.size(); ++axis) {
    if (declared[axis] != kDynamic) dims.at(axis) = {declared[axis]};
  }
  return dims;
}

void Site::Give(Port whole) { Give(whole, Iota(std::ssize(type(results.size()).dims))); }

void Site::Give(Port port, const Integers& axes) { Give(Measured(e, port, type(results.size()).dims, axes)); }

}  // namespace plateau::core::stablehlo
