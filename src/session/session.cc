#include "session/session.h"

#include <algorithm>
#include <climits>
#include <optional>

#include "base/float_mode.h"
#include "base/mutex.h"
#include "base/worker_pool.h"
#include "compile/survey.h"
#include "memory/byte_size.h"
#include "memory/pages.h"
#include "memory/run_tally.h"
#include "memory/spare_mappings.h"
#include "memory/workspace_pool.h"
#include "ops/host_files.h"
#include "ops/step_observer.h"
#include "resource/container.h"
#include "resource/key_tallies.h"
#include "resource/table.h"
#include "session/impl/allowed_roots.h"
#include "session/impl/gate.h"
#include "session/impl/plan_cache.h"
#include "simd/cpu.h"

namespace plateau::core {
namespace {

// Nothing unless one of the feeds could be the prefix of a checkpoint.
std::optional<FileAccess> WithFedCheckpoints(const FileAccess& files, std::span<const Tensor* const> feeds) {
  std::optional<FileAccess> widened;
  for (const Tensor* feed : feeds) {
    if (feed == nullptr || feed->dtype() != DType::kString || feed->size() != 1) continue;
    if (const std::string_view text = feed->Values<String>()[0]; text.size() <= PATH_MAX)
      (widened ? *widened : widened.emplace(files)).AllowCheckpoint(text);
  }
  return widened;
}

// All that closing frees. Later members use earlier ones.
struct OpenSession {
  OpenSession(std::shared_ptr<SharedGraph> shared, const std::shared_ptr<Budget>& budget, const SessionOptions& options,
              FileAccess allowed)
      : graph(std::move(shared)),
        threads(options.Threads()),
        timeout_ms(options.timeout_ms),
        files(WithAllowedRoots(std::move(allowed), options)),
        compiler{budget, options.Optimizes()},
        workspaces(budget),
        known_revision(graph->revision()),
        plans(graph->snapshot(), compiler, options.plan_cache_bytes) {}

  PlanCache& CurrentPlans() {
    if (const uint64_t revision = graph->revision(); revision != known_revision) {
      plans.Extend(*graph);
      known_revision = revision;
    }
    return plans;
  }

  Deadline DeadlineFor(const RunOptions& options) const {
    return {options.timeout_ms > 0 ? options.timeout_ms : timeout_ms, options.cancelled, &is_cancelled};
  }

  template <class Action>
  void WithRun(const Deadline& deadline, const RunOptions& options, const FileAccess& allowed, const Action& action) {
    const DeadlineScope scope(deadline);
    const WorkspacePool::Lease lease(workspaces);
    const ScopedFloatMode float_mode;
    const BusyCaller busy;
    StepObserver observer{options.on_step};
    Run run{lease.workspace(), resources, allowed, ThreadsForARun(threads),
            options.on_step != nullptr ? &observer : nullptr};
    try {
      action(run);
    } catch (const Error& error) {
      // Memory is short, and what this run gathered is of no use to the next.
      if (error.code() == Code::kResourceExhausted) lease.workspace().Drop();
      throw;
    }
  }

  void Execute(const Plan& plan, const CallSpec& spec, std::span<const Tensor* const> feeds, std::span<Tensor> results,
               const Deadline& deadline, const RunOptions& options) {
    const std::optional<FileAccess> widened = spec.targets.empty() ? std::nullopt : WithFedCheckpoints(files, feeds);
    WithRun(deadline, options,
            !graph->has_imports() ? HostFiles()
            : widened             ? *widened
                                  : files,
            [&](Run& run) { plan.Execute(run, spec, feeds, results, descriptions); });
  }

  std::shared_ptr<SharedGraph> graph;
  const int threads;
  const int64_t timeout_ms;
  const FileAccess files;
  FeedDescriptions descriptions;
  CompilerState compiler;
  ResourceContainer resources;
  WorkspacePool workspaces;
  std::atomic<uint64_t> known_revision;  // The graph of `plans` is at least as new.
  PlanCache plans;
  std::atomic<bool> is_cancelled = false;
};

}  // namespace

// What a session shares with its callables, which may outlive it.
class SessionState {
 public:
  std::shared_ptr<Budget> budget;
  Gate gate;
  std::unique_ptr<OpenSession> open;  // To be used only within the gate.
  Mutex closing;
};

struct Callable::Binding {
  ~Binding() {
    if (pinned.plan == nullptr) return;
    if (const Gate::Pass pass(state->gate, std::try_to_lock); pass) state->open->plans.Unpin(pinned.key);
  }

  std::shared_ptr<SessionState> state;
  PlanCache::Pinned pinned{};
  CallLists call;
  std::vector<DType> feed_types;
  std::vector<DType> fetch_types;
};

Callable::Callable() = default;
Callable::Callable(Callable&&) noexcept = default;
Callable& Callable::operator=(Callable&&) noexcept = default;
Callable::~Callable() = default;

std::span<const DType> Callable::feed_types() const {
  return binding_ ? binding_->feed_types : std::span<const DType>();
}
std::span<const DType> Callable::fetch_types() const {
  return binding_ ? binding_->fetch_types : std::span<const DType>();
}

void Callable::Run(std::span<const Tensor* const> feeds, std::span<Tensor> results, const RunOptions& options) const {
  if (!binding_) throw InvalidArgument("the callable has been released");
  SessionState& state = *binding_->state;
  const Gate::Pass pass(state.gate);
  const RunTally::Timer timer(state.budget->runs());
  OpenSession& open = *state.open;
  open.Execute(*binding_->pinned.plan, binding_->call.spec(), feeds, results, open.DeadlineFor(options), options);
}

Session::Session(std::shared_ptr<SharedGraph> graph, const SessionOptions& options)
    : Session(std::move(graph), options, FileAccess()) {}

Session::Session(std::shared_ptr<SharedGraph> graph, const SessionOptions& options, FileAccess files)
    : state_(std::make_shared<SessionState>()) {
  state_->budget = graph->budget();
  state_->open = std::make_unique<OpenSession>(std::move(graph), state_->budget, options, std::move(files));
}

Session::~Session() { Close(); }

std::shared_ptr<SharedGraph> Session::graph() const {
  const Gate::Pass pass(state_->gate);
  return state_->open->graph;
}

const std::shared_ptr<Budget>& Session::budget() const { return state_->budget; }

void Session::MoveInto(std::shared_ptr<SharedGraph> graph) {
  const Gate::Pass pass(state_->gate);
  graph->Adopt(*state_->open->graph);
  state_->open->graph = std::move(graph);
}

void Session::NoteUnrestoredTable(std::string_view name) {
  const Gate::Pass pass(state_->gate);
  ResourceContainer& resources = state_->open->resources;
  resources.NoteUnrestored(name);
  if (const auto table = std::dynamic_pointer_cast<Table>(resources.Find(name)))
    table->set_unrestored(table->size() == 0);
}

void Session::NoteLookup(const TableLookup& lookup) {
  const Gate::Pass pass(state_->gate);
  state_->open->resources.tallies().NoteLookup({lookup.resource, lookup.table_node}, lookup.lookup_node, budget());
}

std::vector<TableStatistics> Session::ReadTableStatistics() const {
  const Gate::Pass pass(state_->gate);
  std::vector<TableStatistics> tables;
  state_->open->resources.tallies().ForEach([&](const std::string& name, const KeyTally& tally) {
    const KeyTally::Counts counts = tally.counts();
    tables.push_back({name, counts.known + counts.unknown, counts.unknown, tally.sample()});
  });
  return tables;
}

void Session::ResetTableStatistics() {
  const Gate::Pass pass(state_->gate);
  state_->open->resources.tallies().Reset();
}

void Session::Inspect(Callback<void(const ResourceContainer&, const FileAccess&)> look) const {
  const Gate::Pass pass(state_->gate);
  look(state_->open->resources, state_->open->files);
}

void Session::Run(const CallSpec& spec, std::span<const Tensor* const> feeds, std::span<Tensor> results,
                  const RunOptions& options) {
  const Gate::Pass pass(state_->gate);
  const RunTally::Timer timer(state_->budget->runs());
  OpenSession& open = *state_->open;
  Deadline deadline = open.DeadlineFor(options);
  const std::shared_ptr<const Plan> plan = open.CurrentPlans().Get(spec, deadline);
  open.Execute(*plan, spec, feeds, results, deadline, options);
}

void Session::RunOnce(const CallSpec& spec, std::span<const Tensor* const> feeds, const RunOptions& options) {
  const Gate::Pass pass(state_->gate);
  OpenSession& open = *state_->open;
  const Plan plan(open.compiler, open.plans.graph(), spec, /*runs_once=*/true);
  // These feeds come from the model's file, so they allow no further checkpoint.
  open.WithRun(open.DeadlineFor(options), options, open.files,
               [&](core::Run& run) { plan.Execute(run, spec, feeds, {}, open.descriptions); });
  open.workspaces.Drop();
  DropSpareMappings();
}

Callable Session::MakeCallable(const CallSpec& spec) {
  const Gate::Pass pass(state_->gate);
  OpenSession& open = *state_->open;
  Callable callable;
  callable.binding_ = std::make_unique<Callable::Binding>();
  Callable::Binding& binding = *callable.binding_;
  binding.state = state_;
  binding.pinned = open.CurrentPlans().Pin(spec);
  binding.call.feeds.assign(spec.feeds.begin(), spec.feeds.end());
  binding.call.fetches.assign(spec.fetches.begin(), spec.fetches.end());
  binding.call.targets.assign(spec.targets.begin(), spec.targets.end());
  const Plan& plan = *binding.pinned.plan;
  for (const Endpoint feed : spec.feeds) binding.feed_types.push_back(plan.FeedType(feed));
  for (const Endpoint fetch : spec.fetches) binding.fetch_types.push_back(plan.FetchType(fetch));
  try {
    open.WithRun(open.DeadlineFor({}), {}, open.files, [&](core::Run& run) { plan.Warm(run); });
  } catch (const Error& error) {
    // Other failures are for a run to report: a variable may have been given a value by then.
    if (error.code() == Code::kResourceExhausted) throw;
  }
  return callable;
}

void Session::DescribeFeed(Endpoint feed, std::string key, PartialShape shape) {
  const Gate::Pass pass(state_->gate);
  state_->open->descriptions.Add(feed, std::move(key), std::move(shape));
}

void Session::CancelAndClose() {
  if (const Gate::Pass pass(state_->gate, std::try_to_lock); pass) state_->open->is_cancelled = true;
  Close();
}

void Session::Close() {
  state_->gate.Close();
  const std::lock_guard lock(state_->closing);
  if (!state_->open) return;
  const Budget& budget = *state_->budget;
  const size_t small_objects = budget.usage(Use::kGraph).bytes + budget.usage(Use::kPlans).bytes;
  state_->open.reset();
  DropSpareMappings();
  NoteFreedHeap(small_objects);
}

std::shared_ptr<Budget> MakeModelBudget(std::string name, const SessionOptions& options) {
  simd::CheckMaxIsa();
  const size_t limit =
      options.memory_limit > 0 ? options.memory_limit : LimitFromEnvironment("PLATEAU_MODEL_MEMORY_LIMIT");
  return Budget::ForModel(std::move(name), limit);
}

}  // namespace plateau::core
