#include "session/eager_context.h"

#include <algorithm>
#include <map>

#include "compile/compiler.h"
#include "compile/node_facts.h"
#include "eager/execute.h"
#include "eager/operation_cache.h"
#include "format/hashes.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "ops/attr_types.h"
#include "ops/binding.h"
#include "ops/host_files.h"
#include "resource/variable.h"
#include "session/impl/allowed_roots.h"
#include "simd/cpu.h"

namespace plateau::core {
namespace {

Account LibraryAccount() { return {Budget::Process(), Use::kGraph}; }

bool HasTensorAttr(const AttrMap& attrs) {
  return std::ranges::any_of(attrs.entries(), [](const AttrMap::Entry& entry) {
    return AttrTypeOf(entry.second).find("tensor") != std::string_view::npos;
  });
}

std::string KeyOf(const EagerCall& call) {
  std::string key = call.op + '\0';
  AppendKey(call.attrs, key);
  for (const eager::Value& input : call.inputs) key += static_cast<char>(input.dtype());
  key += '\0';
  return key.append(reinterpret_cast<const char*>(call.group_sizes.data()), call.group_sizes.size() * sizeof(int));
}

// The attributes of a StatefulPartitionedCall that does what calling the function by its name would.
AttrMap AttrsOfCall(const Graph& library, const EagerCall& call) {
  std::vector<DType> results;
  for (const PortType type : ArgumentTypes(library.ParseFunction(call.op).results, &call.attrs))
    results.push_back(type.dtype);
  AttrMap attrs;
  attrs.Set("f", CallByName(call.op, call.attrs));
  attrs.Set("Tout", std::move(results));
  return attrs;
}

}  // namespace

// Later members use earlier ones.
struct EagerContext::State {
  explicit State(const SessionOptions& options)
      : threads(options.Threads()),
        model_files(WithAllowedRoots({}, options)),
        compiler{Budget::Process(), options.Optimizes()} {}

  std::shared_ptr<const Graph> Library() {
    const std::lock_guard lock(mutex);
    return library;
  }

  std::shared_ptr<const eager::Operation> Prepare(const EagerCall& call, std::string key) {
    const std::lock_guard lock(mutex);  // So that nothing is cached for a function that is being removed.
    const bool is_function = library->HasFunction(call.op);
    const Op& op = FindPublicOp(is_function ? "StatefulPartitionedCall" : call.op);
    AttrMap attrs = is_function ? AttrsOfCall(*library, call) : call.attrs;
    const std::span<const int> group_sizes = is_function ? std::span<const int>() : call.group_sizes;
    // As in TensorFlow, calls that are alike share a resource that has no name.
    const std::string name = op.Has(kOpensResource) ? fmt::format("{}_{:x}", op.name, Fingerprint64(key)) : call.op;
    std::shared_ptr<const eager::Operation> operation;
    WithFunctionsOf(compiler, *library, [&](FunctionSource& functions) {
      operation = std::make_shared<eager::Operation>(op, std::move(attrs), call.inputs, group_sizes, name, &functions,
                                                     resources);
    });
    if (HasTensorAttr(call.attrs)) return operation;
    return (op.Has(kStateful) ? stateful_operations : pure_operations).Insert(std::move(key), std::move(operation));
  }

  // The name of a variable that was destroyed need not stay taken.
  void ForgetVariables(const Tensor& handles) {
    for (const Handle& handle : handles.Values<Handle>()) {
      const auto* variable = dynamic_cast<const Variable*>(handle.get());
      constexpr int kTheContainerAndTheCaller = 2;
      if (variable != nullptr && handle.use_count() == kTheContainerAndTheCaller &&
          resources.Find(variable->name()) == handle)
        resources.Remove(variable->name());
    }
  }

  const int threads;
  const FileAccess model_files;
  std::atomic<bool> has_had_imports = false;
  Mutex mutex;  // Guards these two.
  std::map<std::string, int64_t, std::less<>> times_added;
  std::shared_ptr<const Graph> library = std::make_shared<Graph>();
  CompilerState compiler;
  ResourceContainer resources;
  eager::OperationCache pure_operations{eager::OperationCache::kUsualSize};
  // Apart and larger, since a seeded random op that is dropped starts its numbers again.
  eager::OperationCache stateful_operations{8192};
};

EagerContext::EagerContext(const SessionOptions& options) : state_(std::make_unique<State>(options)) {
  simd::CheckMaxIsa();
}

EagerContext::~EagerContext() = default;

void EagerContext::AddFunction(const FunctionDefinition& function) {
  if (FindOp(function.name()) != nullptr) throw InvalidArgument("'{}' is the name of an op", function.name());
  if (!function.stored().is_built) state_->has_had_imports = true;
  const std::lock_guard lock(state_->mutex);
  state_->library = core::AddFunction(*state_->library, function.stored(), LibraryAccount());
  ++state_->times_added[function.name()];
}

bool EagerContext::HasFunction(std::string_view name) const { return state_->Library()->HasFunction(name); }

FunctionDefinition EagerContext::FindFunction(std::string_view name) const {
  return FunctionDefinition(state_->Library()->FindFunction(name));
}

void EagerContext::RemoveFunction(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  const Graph& library = *state_->library;
  const auto added = state_->times_added.find(name);
  if (added == state_->times_added.end()) throw NotFound("there is no function named '{}' to remove", name);
  if (added->second > 1) return void(--added->second);
  std::shared_ptr<const Graph> rest = std::make_shared<Graph>();
  for (size_t i = 0; i < library.function_count(); ++i) {
    const StoredFunction function = library.function(i);
    if (FunctionDefName(function.proto) != name) rest = core::AddFunction(*rest, function, LibraryAccount());
  }
  state_->library = std::move(rest);
  state_->times_added.erase(added);
  state_->compiler.functions.Clear();
  state_->stateful_operations.EraseIf([](const eager::Operation& operation) { return operation.calls_functions(); });
}

void EagerContext::ClearCaches() {
  state_->pure_operations.Clear();
  state_->stateful_operations.Clear();
}

void EagerContext::RequireCallable(std::string_view op) const {
  if (FindOp(op) != nullptr || !HasFunction(op)) FindPublicOp(op);
}

std::vector<eager::Value> EagerContext::Execute(const EagerCall& call) {
  std::string key = KeyOf(call);
  std::shared_ptr<const eager::Operation> operation = state_->pure_operations.Find(key);
  if (!operation) operation = state_->stateful_operations.Find(key);
  if (!operation) operation = state_->Prepare(call, std::move(key));
  const bool may_run_model = state_->has_had_imports && !operation->uses_only_given_paths();
  std::vector<eager::Value> results =
      eager::Execute(*operation, call.inputs, may_run_model ? state_->model_files : HostFiles(), state_->threads);
  if (call.op == "DestroyResourceOp") state_->ForgetVariables(call.inputs[0].tensor());
  return results;
}

AttrMap EagerContext::CompleteAttrs(std::string_view op, AttrMap attrs, std::span<const DType> inputs,
                                    std::span<const int> group_sizes) const {
  std::vector<PortType> types;
  for (const DType dtype : inputs) types.push_back({dtype});
  if (const Op* found = FindOp(op)) InferAttrs(*found, types, group_sizes, IfSet::kReplace, attrs);
  return attrs;
}

int EagerContext::InputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const {
  return HasFunction(op) ? 1 : FindPublicOp(op).parsed.InputRange(name, attrs).count;
}

int EagerContext::OutputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const {
  return HasFunction(op) ? 1 : FindPublicOp(op).parsed.OutputRange(name, attrs).count;
}

}  // namespace plateau::core
