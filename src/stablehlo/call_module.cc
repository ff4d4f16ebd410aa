#include "stablehlo/call_module.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "format/hashes.h"
#include "ops/registry.h"
#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

constexpr int64_t kNewestCallVersion = 10;

template <class T>
std::vector<T> ListOf(const AttrMap& attrs, std::string_view name) {
  const auto* list = attrs.FindAs<std::vector<T>>(name);
  return list == nullptr ? std::vector<T>() : *list;
}

const std::string& ModuleBytes(const AttrMap& attrs) {
  const auto* bytes = attrs.FindAs<std::string>("module");
  if (bytes == nullptr) throw InvalidArgument("attribute 'module': expected a string");
  return *bytes;
}

// Nothing unless the module is for several platforms, and so takes the number of one as its first argument.
std::optional<int64_t> PlatformIndex(const AttrMap& attrs) {
  const auto platforms = ListOf<std::string>(attrs, "platforms"),
             disabled = ListOf<std::string>(attrs, "disabled_checks");
  const auto cpu = std::ranges::find(platforms, "CPU");
  if (cpu == platforms.end() && !platforms.empty() && std::ranges::count(disabled, "platform") == 0)
    throw Unimplemented("a module that was exported for {} and not for the CPU", platforms[0]);
  if (platforms.size() < 2) return std::nullopt;
  return cpu == platforms.end() ? 0 : cpu - platforms.begin();
}

// "2.0" is dimension 0 of input 2.
Dim SpecifiedDim(std::string_view spec, const Arrays& inputs) {
  size_t input = SIZE_MAX, axis = SIZE_MAX;
  const char* end = spec.data() + spec.size();
  const char* dot = std::from_chars(spec.data(), end, input).ptr;
  if (dot != end && *dot == '.') std::from_chars(dot + 1, end, axis);
  if (input >= inputs.size() || axis >= inputs[input].dims.size())
    throw InvalidArgument("dim_args_spec: '{}' names no dimension of an input", spec);
  return inputs[input].dims[axis];
}

// The platform, the dimensions, the tokens and the inputs, in that order.
Arrays ArgumentsOfMain(Emitter& e, const AttrMap& attrs, const Region& main, const Ports& parameters) {
  const std::optional<int64_t> platform = PlatformIndex(attrs);
  const auto specs = ListOf<std::string>(attrs, "dim_args_spec");
  const size_t first_input = (platform ? 1 : 0) + specs.size();
  Arrays rest, inputs;
  for (size_t i = first_input; i < main.arguments.size(); ++i) {
    const Type& type = *main.arguments[i].type;
    if (type.kind == Type::Kind::kToken) {
      rest.push_back(MakeArray(e.Scalar(DType::kBool, 0), {}));
      continue;
    }
    if (type.kind != Type::Kind::kTensor) throw Unimplemented("inputs of {}", type.what);
    if (inputs.size() == parameters.size()) throw InvalidArgument("the module takes over {} inputs", parameters.size());
    const Port parameter = parameters[inputs.size()];
    if (parameter->dtype != type.dtype)
      throw InvalidArgument("input {}: the module takes {}, got {}", inputs.size(), type.dtype, parameter->dtype);
    const Port checked = e.Emit("_XlaArgument", {parameter}, With().Dims("shape", type.dims));
    rest.push_back(inputs.emplace_back(Measured(e, checked, type.dims, Iota(std::ssize(type.dims)))));
  }
  if (inputs.size() != parameters.size() || main.arguments.size() < first_input)
    throw InvalidArgument("the module takes {} inputs, got {}", inputs.size(), parameters.size());
  Dims leading;
  if (platform) leading.push_back({*platform});
  for (const std::string& spec : specs) leading.push_back(SpecifiedDim(spec, inputs));
  Arrays arguments;
  for (const Dim& dim : leading)
    arguments.push_back(MakeArray(ScalarOf(e, dim, main.arguments[arguments.size()].type->dtype), {}));
  arguments.insert(arguments.end(), rest.begin(), rest.end());
  return arguments;
}

Ports LowerMain(Emitter& e, const AttrMap& attrs, const Module& module, const Ports& parameters) {
  Lowering lowering(module, e, ListOf<FunctionAttr>(attrs, "function_list"));
  lowering.checks_shapes = std::ranges::count(ListOf<std::string>(attrs, "disabled_checks"), "shape_assertions") == 0;
  const Region& main = lowering.Function("main");
  const Arrays results = lowering.Inline(main, ArgumentsOfMain(e, attrs, main, parameters));
  // Tokens come before the other results, and the module returns as many tokens as it takes.
  const size_t count = ListOf<DType>(attrs, "Tout").size();
  const size_t tokens = std::ranges::count_if(
      main.arguments, [](const Definition& argument) { return argument.type->kind == Type::Kind::kToken; });
  if (results.size() != count + tokens)
    throw InvalidArgument("Tout: the module gives {} results and tokens, not {}", results.size(), count + tokens);
  e.SetOrigin("result");
  Ports ports;
  for (size_t i = tokens; i < results.size(); ++i) ports.push_back(Whole(e, results[i]));
  return ports;
}

Functions DefineMain(const AttrMap& attrs, const std::string& name, const Allowance& allowance,
                     Callback<Ports(Emitter&, const Ports&)> body) {
  Emitter e(name, allowance);
  e.SetOrigin("input");
  e.Open();
  Ports parameters;
  for (const DType dtype : ListOf<DType>(attrs, "Tin")) parameters.push_back(e.Parameter(dtype));
  e.Define({e.Close(body(e, parameters))});
  return e.TakeFunctions();
}

}  // namespace

std::string NameOfCall(const AttrMap& attrs) {
  std::string key;
  for (const auto& [name, value] : attrs.entries()) {
    if (name != "module" && !name.starts_with('_')) AppendKey(value, key.append(name));
  }
  return fmt::format("stablehlo {:016x}{:016x}", Fingerprint64(ModuleBytes(attrs)), Fingerprint64(key));
}

Functions LowerCall(const AttrMap& attrs, const std::string& name, const Allowance& allowance) {
  try {
    const auto* version = attrs.FindAs<int64_t>("version");
    if (version == nullptr) throw InvalidArgument("attribute 'version': expected an integer");
    if (*version > kNewestCallVersion) throw Unimplemented("version {}", *version);
    const Module module = ReadModule(ModuleBytes(attrs), allowance.charge);
    return DefineMain(attrs, name, allowance,
                      [&](Emitter& e, const Ports& parameters) { return LowerMain(e, attrs, module, parameters); });
  } catch (const Error& error) {
    if (error.code() != Code::kUnimplemented) throw;
    return DefineMain(attrs, name, allowance, [&](Emitter& e, const Ports& parameters) {
      return e.EmitMissing(fmt::format("XlaCallModule with {}", error.message()), parameters,
                           ListOf<DType>(attrs, "Tout"), true);
    });
  }
}

}  // namespace plateau::core::stablehlo
