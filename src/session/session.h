// A graph and its state, ready to run.
//
// Any number of threads may call a session and its callables at once. A run happens on the caller's thread.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "session/options.h"
#include "session/shared_graph.h"
#include "session/table_statistics.h"
#include "tensor/tensor.h"

namespace plateau::core {

class FileAccess;
class ResourceContainer;
class SessionState;
struct TableLookup;

// A compiled call. Destroying it frees its plan, and any packed weights that no other plan uses. It may outlive its
// session, but then fails to run.
class Callable {
 public:
  Callable();
  Callable(Callable&&) noexcept;
  Callable& operator=(Callable&&) noexcept;
  ~Callable();

  explicit operator bool() const { return binding_ != nullptr; }

  // As the graph has them, which a signature may misstate.
  std::span<const DType> feed_types() const;
  std::span<const DType> fetch_types() const;

  // Feeds are only read, and only during the call. Results share nothing with the model or with each other.
  void Run(std::span<const Tensor* const> feeds, std::span<Tensor> results, const RunOptions& options = {}) const;

 private:
  friend class Session;
  struct Binding;

  std::unique_ptr<Binding> binding_;
};

class Session {
 public:
  // The session sees the nodes that are imported into the graph later, and is charged to the graph's budget.
  Session(std::shared_ptr<SharedGraph> graph, const SessionOptions& options);
  // The same, with files that it may use besides those that the options allow.
  Session(std::shared_ptr<SharedGraph> graph, const SessionOptions& options, FileAccess files);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();  // Closes.

  std::shared_ptr<SharedGraph> graph() const;
  const std::shared_ptr<Budget>& budget() const;

  // Compiles the call, or finds it in a bounded cache, and runs it as a Callable would.
  //
  // A call with targets may restore from a checkpoint whose prefix it is fed, wherever that lies. That is how a host
  // program runs a saver's restore op, and a request to a signature never has targets.
  void Run(const CallSpec& spec, std::span<const Tensor* const> feeds, std::span<Tensor> results,
           const RunOptions& options = {});

  // While the callable lives, Run with the same tensors in any order uses its plan. If the graph needs what Plateau
  // lacks, throws UNIMPLEMENTED with one line for each thing that is missing.
  Callable MakeCallable(const CallSpec& spec);

  // For each table that a signature looks in, and any other that a run has looked in, in the order of their names. The
  // lookups of the load are not counted. Those of a run that fails afterwards are.
  std::vector<TableStatistics> ReadTableStatistics() const;
  // Starts the counts and the samples again, as after warming up. A run in progress may be counted in part.
  void ResetTableStatistics();

  // Waits for the runs in progress, then frees the model. Later calls are CANCELLED, as in TensorFlow.
  void Close();
  // The same, but the runs in progress end as CANCELLED.
  void CancelAndClose();

 private:
  friend class LoadedState;
  friend class Model;
  friend class Signature;

  // Runs targets that run only once, such as restore and init. Nothing is left of it but the resources that it wrote.
  void RunOnce(const CallSpec& spec, std::span<const Tensor* const> feeds, const RunOptions& options);
  // What messages call a fed tensor, in place of its name in the graph, and the shape that they expect of it.
  void DescribeFeed(Endpoint feed, std::string key, PartialShape shape);
  // Hands the graph's nodes to one that is empty, and follows that from now on. For before any other thread has it.
  void MoveInto(std::shared_ptr<SharedGraph> graph);
  // Makes lookups in a table fail until something is put in it, unless something has been.
  void NoteUnrestoredTable(std::string_view name);
  // Lists the table in the statistics, under a name that this lookup may give it.
  void NoteLookup(const TableLookup& lookup);
  void Inspect(Callback<void(const ResourceContainer& resources, const FileAccess& files)> look) const;

  std::shared_ptr<SessionState> state_;
};

// A budget for a model called `name`, with the limit that the options or the environment give.
std::shared_ptr<Budget> MakeModelBudget(std::string name, const SessionOptions& options);

}  // namespace plateau::core
