#include "eager/execute.h"

#include "base/float_mode.h"
#include "base/worker_pool.h"
#include "memory/workspace_pool.h"
#include "ops/file_access.h"
#include "ops/scratch_scope.h"
#include "resource/container.h"
#include "tensor/copy.h"

namespace plateau::core::eager {
namespace {

// Only blocks of at least this size are kept for reuse. malloc reuses smaller ones well, but freeing a larger one
// returns pages to the kernel, which the next op must fault in again.
constexpr size_t kSmallestRecycled = 4096;
// Bounds the idle blocks. A garbage collector frees many values at once, on a thread that may never run another op.
constexpr size_t kMostIdleBytes = size_t{64} << 20, kMostIdleOfASize = 4;

// Stands in for the session that a run normally has. Ops that run here never use its resources or files.
struct Environment {
  static Environment& Get() {
    static Environment& environment = *new Environment;
    return environment;
  }

  const Account values{Budget::Process(), Use::kCallerTensors};
  const int threads = AvailableThreads();
  WorkspacePool workspaces{Budget::Process()};
  ResourceContainer resources;
  FileAccess files;
};

}  // namespace

const Account& ValueAccount() { return Environment::Get().values; }

std::vector<Value> Execute(const Operation& operation, std::span<const Value> inputs) {
  Environment& environment = Environment::Get();
  return Execute(operation, inputs, environment.files, environment.threads);
}

std::vector<Value> Execute(const Operation& operation, std::span<const Value> inputs, const FileAccess& files,
                           int threads) {
  Environment& environment = Environment::Get();
  std::vector<Value> results;
  results.reserve(operation.output_count());

  const ScopedFloatMode float_mode;
  const WorkspacePool::Lease lease(environment.workspaces);
  const ScratchScope scratch(lease.workspace());
  const std::span<Tensor> slots = TakeScratchTensors(lease.workspace(), inputs.size() + operation.output_count());
  for (size_t i = 0; i < inputs.size(); ++i) slots[i] = inputs[i].tensor();
  Run run{lease.workspace(), operation.scope() != nullptr ? *operation.scope() : environment.resources, files, threads};
  try {
    operation.kernel().Call(run, slots.first(inputs.size()), slots.subspan(inputs.size()));
    for (Tensor& output : slots.subspan(inputs.size())) {
      const bool is_view = output.block() != nullptr && !output.unique();
      results.emplace_back(is_view ? std::move(output) : Keep(environment.values, std::move(output)));
    }
  } catch (Error& error) {
    error.Prepend(operation.name());
    throw;
  }
  return results;
}

Value Call(std::string_view text, std::initializer_list<Value> inputs) {
  return std::move(Execute(*Operation::For(text, inputs), inputs).at(0));
}

void Recycle(Tensor& tensor) noexcept {
  if (tensor.block()->capacity() < kSmallestRecycled) return;
  try {
    const WorkspacePool::Lease lease(Environment::Get().workspaces);
    if (lease.workspace().idle_bytes() > std::max(kMostIdleBytes, kMostIdleOfASize * tensor.block()->capacity()))
      return;
    tensor.block()->MoveTo(lease.workspace().account());
    tensor.Recycle(lease.workspace());
  } catch (const std::exception&) {
    tensor = Tensor();
  }
}

}  // namespace plateau::core::eager
