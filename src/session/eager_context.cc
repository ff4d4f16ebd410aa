#include "session/eager_context.h"

#include <algorithm>

#include "base/environment.h"
#include "compile/compiler.h"
#include "compile/node_facts.h"
#include "eager/execute.h"
#include "eager/operation_cache.h"
#include "format/hashes.h"
#include "graph/import.h"
#include "graph/node_def.h"
#include "ops/binding.h"
#include "ops/host_files.h"
#include "resource/container.h"
#include "session/impl/allowed_roots.h"

namespace plateau::core {
namespace {

Account LibraryAccount() { return {Budget::Process(), Use::kGraph}; }

template <class T>
bool HasAttrOf(const AttrMap& attrs) {
  return std::ranges::any_of(attrs.entries(), [](const AttrMap::Entry& entry) {
    return std::holds_alternative<T>(entry.second) || std::holds_alternative<std::vector<T>>(entry.second);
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
  attrs.Set("f", FunctionAttr{call.op, std::make_shared<AttrMap>(call.attrs)});
  attrs.Set("Tout", std::move(results));
  return attrs;
}

}  // namespace

// Later members use earlier ones.
struct EagerContext::State {
  explicit State(const SessionOptions& options)
      : threads(options.Threads()),
        model_files(WithAllowedRoots({}, options)),
        compiler{Budget::Process(), options.optimize && Environment("PLATEAU_OPTIMIZE") != "0"} {}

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
      operation = std::make_shared<eager::Operation>(op, std::move(attrs), call.inputs, group_sizes, name, &functions);
    });
    if (!HasAttrOf<TensorAttr>(call.attrs) && !operations.Insert(std::move(key), operation)) compiler.functions.Clear();
    return operation;
  }

  // The host's own ops may use any file. So may its own functions, whose nodes see to that themselves.
  const FileAccess& FilesFor(const EagerCall& call, const eager::Operation& operation) const {
    const auto is_handle = [](const eager::Value& input) { return IsHandle(input.dtype()); };
    const bool may_run_model = has_had_imports && (operation.name() != call.op || HasAttrOf<FunctionAttr>(call.attrs) ||
                                                   std::ranges::any_of(call.inputs, is_handle));
    return may_run_model ? model_files : HostFiles();
  }

  void Forget() {
    operations.Clear();
    compiler.functions.Clear();
  }

  const int threads;
  const FileAccess model_files;
  std::atomic<bool> has_had_imports = false;
  Mutex mutex;  // Guards the library.
  std::shared_ptr<const Graph> library = std::make_shared<Graph>();
  CompilerState compiler;
  ResourceContainer resources;
  eager::OperationCache operations;
};

EagerContext::EagerContext(const SessionOptions& options) : state_(std::make_unique<State>(options)) {}

EagerContext::~EagerContext() = default;

void EagerContext::AddFunction(const FunctionDefinition& function) {
  if (FindOp(function.name()) != nullptr) throw InvalidArgument("'{}' is the name of an op", function.name());
  if (!function.stored().is_hosts) state_->has_had_imports = true;
  const std::lock_guard lock(state_->mutex);
  state_->library = core::AddFunction(*state_->library, function.stored(), LibraryAccount());
}

bool EagerContext::HasFunction(std::string_view name) const { return state_->Library()->HasFunction(name); }

FunctionDefinition EagerContext::FindFunction(std::string_view name) const {
  return FunctionDefinition(state_->Library()->FindFunction(name));
}

void EagerContext::RemoveFunction(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  const Graph& library = *state_->library;
  if (!library.HasFunction(name)) throw NotFound("there is no function named '{}' to remove", name);
  std::shared_ptr<const Graph> rest = std::make_shared<Graph>();
  for (size_t i = 0; i < library.function_count(); ++i) {
    const StoredFunction function = library.function(i);
    if (FunctionDefName(function.proto) != name) rest = core::AddFunction(*rest, function, LibraryAccount());
  }
  state_->library = std::move(rest);
  state_->Forget();
}

void EagerContext::ClearCaches() { state_->Forget(); }

void EagerContext::RequireCallable(std::string_view op) const {
  if (FindOp(op) != nullptr || !HasFunction(op)) FindPublicOp(op);
}

std::vector<eager::Value> EagerContext::Execute(const EagerCall& call) {
  std::string key = KeyOf(call);
  std::shared_ptr<const eager::Operation> operation = state_->operations.Find(key);
  if (!operation) operation = state_->Prepare(call, std::move(key));
  return eager::Execute(*operation, call.inputs,
                        {state_->resources, state_->FilesFor(call, *operation), state_->threads});
}

AttrMap EagerContext::CompleteAttrs(const EagerCall& call) const {
  AttrMap attrs = call.attrs;
  if (const Op* op = FindOp(call.op))
    InferAttrs(*op, eager::TypesOf(call.inputs), call.group_sizes, IfSet::kReplace, attrs);
  return attrs;
}

int EagerContext::InputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const {
  return HasFunction(op) ? 1 : FindPublicOp(op).parsed.InputRange(name, attrs).count;
}

int EagerContext::OutputLength(std::string_view op, const AttrMap& attrs, std::string_view name) const {
  return HasFunction(op) ? 1 : FindPublicOp(op).parsed.OutputRange(name, attrs).count;
}

}  // namespace plateau::core
