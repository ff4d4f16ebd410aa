#include "cli/runtime/workload.h"

#include <algorithm>

#include "base/text.h"
#include "cli/model/requests.h"
#include "io/text.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

using Random = std::mt19937_64;

constexpr PatternInfo kPatterns[] = {
    {Pattern::kSteady, "steady", "the same kind of call every time"},
    {Pattern::kFeedOrder, "feed-order", "the inputs in a new order"},
    {Pattern::kFeedSubsets, "feed-subsets", "a new choice of the optional inputs"},
    {Pattern::kFetchSubsets, "fetch-subsets", "a new choice of the outputs"},
    {Pattern::kThreadChurn, "thread-churn", "each call on a new thread"},
    {Pattern::kBatchSizes, "batch-sizes", "any number of rows up to 1,024"},
    {Pattern::kStrings, "strings", "strings that the model has never seen"},
    {Pattern::kFailingRuns, "failing-runs", "an input of the wrong dtype, shape or range"},
    {Pattern::kTimeouts, "timeouts", "large batches with a timeout of 1 ms"},
    {Pattern::kBurst, "burst", "one call in 200 has up to 30,000 rows"},
    {Pattern::kReload, "reload", "the model closed and loaded again before each call"},
    {Pattern::kIteratorReinit, "iterator-reinit", "the --initializer nodes run before each call"},
};

constexpr int64_t kMostRows = 1024, kBurstRows = 30'000, kCallsPerBurst = 200;
// Large rows, such as images, come in smaller numbers.
constexpr int64_t kBytesPerRow = 1024;

Account CallerAccount() { return {Budget::Process(), Use::kCallerTensors}; }

int64_t Below(int64_t end, Random& random) { return static_cast<int64_t>(random() % end); }

// Returns `rows`, reduced for large rows so that the batch takes no more memory than `rows` small ones would.
int64_t AffordableRows(const Batch& batch, int64_t rows) {
  int64_t row_bytes = 0;
  for (const Tensor& input : batch.inputs) row_bytes += input.has_value() ? input.byte_size() / RowCount(batch) : 0;
  return std::max<int64_t>(2, rows * kBytesPerRow / std::max(row_bytes, kBytesPerRow));
}

// Repeats or cuts the rows.
void Resize(Batch& batch, int64_t rows) {
  for (Tensor& input : batch.inputs) {
    if (!input.has_value()) continue;
    Tensor resized = Tensor::Allocate(CallerAccount(), input.dtype(), input.shape().WithDim(0, rows));
    for (int64_t at = 0; at < resized.size(); at += input.size()) {
      CopyElements(input, 0, resized, at, std::min(input.size(), resized.size() - at));
    }
    input = std::move(resized);
  }
}

bool HasRows(const Batch& batch) {
  const auto has_rows = [&](const Tensor& input) {
    return !input.has_value() || (input.rank() > 0 && input.dim(0) == RowCount(batch));
  };
  return RowCount(batch) > 0 && std::ranges::all_of(batch.inputs, has_rows);
}

void RenewStrings(Tensor& input, Random& random) {
  Tensor renewed = Tensor::Allocate(CallerAccount(), DType::kString, input.shape());
  for (int64_t i = 0; i < input.size(); ++i) {
    // The new text is too long to be stored inline, so each string is an allocation that a runtime could leak. "z("
    // starts a protobuf field of 40 bytes, so a serialised message stays valid.
    renewed.SetString(i, fmt::format("{}z({:020}{:020}", input.Values<String>()[i].view(), random(), random()));
  }
  input = std::move(renewed);
}

// A wrong dtype fails before the run starts; a wrong shape or id fails within it.
void Spoil(Tensor& input, Random& random) {
  const int64_t way = Below(3, random);
  const DType other = input.dtype() == DType::kFloat32 ? DType::kInt32 : DType::kFloat32;
  const bool widen = way == 1 && input.rank() > 0;
  input = Tensor::Allocate(CallerAccount(), way == 0 ? other : input.dtype(),
                           widen ? input.shape().WithLastDim(input.shape().last() + 1) : input.shape());
  FillZeros(input);
  if (way == 2 && IsInteger(input.dtype()) && input.size() > 0)
    std::memset(input.mutable_bytes(), 0x80, input.byte_size());
}

void ShuffleFeeds(Call& call, Random& random) {
  for (int64_t i = std::ssize(call.feeds) - 1; i > 0; --i) {
    const int64_t other = Below(i + 1, random);
    std::swap(call.feeds[i], call.feeds[other]);
    std::swap(call.values[i], call.values[other]);
  }
}

}  // namespace

std::span<const PatternInfo> AllPatterns() { return kPatterns; }

Workload::Workload(const ChosenModel& model, std::vector<Batch> pool, const std::vector<std::string>& patterns,
                   std::vector<std::string> initializers)
    : signature_(model.signature()),
      schema_(model.schema()),
      pool_(std::move(pool)),
      initializers_(std::move(initializers)) {
  for (const std::string& name : patterns) {
    const size_t count_before = patterns_.size();
    for (const PatternInfo& info : kPatterns) {
      const std::string_view need = UnmetNeed(info.pattern);
      if (name == info.name && !need.empty()) throw InvalidArgument("the pattern {} needs {}", name, need);
      // Reloading would wipe out what the other patterns leak into the session.
      if (name == info.name || (name == "all" && need.empty() && info.pattern != Pattern::kReload))
        patterns_.push_back(info.pattern);
    }
    if (patterns_.size() == count_before)
      throw InvalidArgument("there is no pattern {}; `plateau soak --help` lists them", Excerpt(name));
  }
}

std::string Workload::PatternNames() const {
  std::vector<std::string_view> names;
  for (const Pattern pattern : patterns_)
    names.push_back(std::ranges::find(kPatterns, pattern, &PatternInfo::pattern)->name);
  return JoinTexts(names, ", ");
}

std::string_view Workload::UnmetNeed(Pattern pattern) const {
  int given = 0, optional = 0, strings = 0;
  for (size_t i = 0; i < schema_.inputs().size(); ++i) {
    const Tensor& input = pool_[0].inputs[i];
    given += input.has_value();
    optional += input.has_value() && !schema_.inputs()[i].required;
    strings += input.dtype() == DType::kString && i != schema_.example_input();
  }
  switch (pattern) {
    case Pattern::kFeedOrder:
      return given > 1 ? "" : "two inputs or more";
    case Pattern::kFeedSubsets:
      return optional > 0 ? "" : "requests with inputs that have defaults";
    case Pattern::kFetchSubsets:
      return signature_.definition().outputs.size() > 1 ? "" : "two outputs or more";
    case Pattern::kBatchSizes:
    case Pattern::kBurst:
      return schema_.batchable() && std::ranges::all_of(pool_, HasRows) ? ""
                                                                        : "a signature that takes any number of rows";
    case Pattern::kStrings:
      return strings > 0 ? "" : "an input of text";
    case Pattern::kFailingRuns:
      return given > 0 ? "" : "an input";
    case Pattern::kIteratorReinit:
      return initializers_.empty() ? "--initializer NODE" : "";
    default:
      return "";
  }
}

Answer Workload::Initialize(Runtime& runtime, int caller, Call call) const {
  if (initializers_.empty()) return {};
  call.fetches.clear();
  call.targets = initializers_;
  return runtime.Run(caller, call);
}

void Workload::Prepare(Runtime& runtime) const {
  const Call call = Call::Of(signature_, pool_[0]);
  std::optional<Error> error = Initialize(runtime, 0, call).error;
  if (!error) error = runtime.Run(0, call).error;
  if (!error) return;
  error->Prepend(fmt::format("{} fails the first request", runtime.name()));
  throw Error(*error);
}

Call Workload::MakeCall(Pattern pattern, Random& random) const {
  Batch batch = pool_[Below(std::ssize(pool_), random)];
  if (pattern == Pattern::kBatchSizes) Resize(batch, 1 + Below(AffordableRows(batch, kMostRows), random));
  if (pattern == Pattern::kBurst && Below(kCallsPerBurst, random) == 0)
    Resize(batch, AffordableRows(batch, kBurstRows));
  if (pattern == Pattern::kTimeouts && schema_.batchable() && HasRows(batch))
    Resize(batch, AffordableRows(batch, 8 * kMostRows));
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    Tensor& input = batch.inputs[i];
    if (pattern == Pattern::kFeedSubsets && !schema_.inputs()[i].required && Below(2, random) == 0) input = {};
    if (pattern == Pattern::kStrings && input.dtype() == DType::kString && i != schema_.example_input())
      RenewStrings(input, random);
  }

  Call call = Call::Of(signature_, batch);
  call.results_wanted = false;
  call.on_new_thread = pattern == Pattern::kThreadChurn;
  call.timeout_ms = pattern == Pattern::kTimeouts ? 1 : 0;
  if (pattern == Pattern::kFeedOrder) ShuffleFeeds(call, random);
  if (pattern == Pattern::kFailingRuns && !call.values.empty())
    Spoil(call.values[Below(std::ssize(call.values), random)], random);
  if (pattern == Pattern::kFetchSubsets) {
    std::ranges::shuffle(call.fetches, random);
    call.fetches.resize(1 + Below(std::ssize(call.fetches), random));
  }
  return call;
}

void Workload::Step(Runtime& runtime, int caller, Random& random, Traffic& traffic) const {
  const Pattern pattern = patterns_[Below(std::ssize(patterns_), random)];
  const Call call = MakeCall(pattern, random);
  if (pattern == Pattern::kReload) runtime.Reload(caller);
  Answer answer;
  if (pattern == Pattern::kReload || pattern == Pattern::kIteratorReinit) answer = Initialize(runtime, caller, call);
  if (!answer.error) answer = runtime.Run(caller, call);

  ++traffic.requests;
  if (!answer.error) {
    traffic.latencies.Add(answer.seconds);
  } else if (pattern == Pattern::kFailingRuns ||
             (pattern == Pattern::kTimeouts && answer.error->code() == Code::kDeadlineExceeded)) {
    ++traffic.expected_errors;
  } else if (traffic.unexpected_errors++ == 0) {
    traffic.first_unexpected_error = answer.error->what();
  }
}

}  // namespace plateau::core
