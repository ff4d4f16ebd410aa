#include "server/api/lane.h"

#include <algorithm>
#include <utility>

#include "server/api/batching.h"

namespace plateau::core {
namespace {

void Close(JobBatch& batch) {
  batch.is_open = false;
  batch.due_ns = batch.jobs[0].call->arrival_ns;
}

}  // namespace

int64_t Lane::NextDue() const {
  if (!unread_.empty()) return 0;
  return batches_.empty() ? kNever : std::ranges::min_element(batches_, {}, &JobBatch::due_ns)->due_ns;
}

void Lane::Add(std::shared_ptr<Call> call) {
  unread_.push_back(std::move(call));
  ++waiting_;
}

void Lane::Join(Job job) {
  // The transport has already tried to withdraw this cancelled call and will not try again, so it must not wait in a
  // batch.
  if (job.call->cancelled) return Retry(std::move(job));
  const std::shared_ptr<const Servable> servable = job.servable;
  const BatchingOptions& options = *servable->batching();  // NOLINT(bugprone-unchecked-optional-access)
  auto batch = std::ranges::find_if(batches_, [&](const JobBatch& other) {
    return other.is_open && CanShareBatch(other.jobs[0].inference, job.inference, options);
  });
  const bool has_room = batch != batches_.end() && batch->rows + job.rows <= options.max_rows;
  if (!has_room) {
    if (batch != batches_.end()) Close(*batch);
    batch = batches_.emplace(batches_.end());
    batch->due_ns = job.read_ns + 1000 * options.timeout_micros;
  }
  batch->rows += job.rows;
  batch->jobs.push_back(std::move(job));
  ++waiting_;
  if (batch->rows == options.max_rows) Close(*batch);
}

void Lane::Retry(Job job) {
  JobBatch& batch = batches_.emplace_back();
  batch.is_open = false;
  batch.is_retry = true;
  batch.rows = job.rows;
  batch.jobs.push_back(std::move(job));
  ++waiting_;
}

std::shared_ptr<Call> Lane::Withdraw(const Call& call) {
  std::shared_ptr<Call> found;
  if (const auto unread = std::ranges::find(unread_, &call, &std::shared_ptr<Call>::get); unread != unread_.end()) {
    found = std::move(*unread);
    unread_.erase(unread);
  }
  for (auto batch = batches_.begin(); !found && batch != batches_.end(); ++batch) {
    const auto job = std::ranges::find_if(batch->jobs, [&](const Job& other) { return other.call.get() == &call; });
    if (job == batch->jobs.end()) continue;
    found = job->call;
    batch->rows -= job->rows;
    batch->jobs.erase(job);
    if (batch->jobs.empty()) batches_.erase(batch);
    break;
  }
  waiting_ -= found != nullptr;
  for (JobBatch& batch : running_batches_) {
    if (std::ranges::all_of(batch.jobs, [](const Job& job) { return job.call->cancelled.load(); }))
      batch.abandoned = true;
  }
  return found;
}

// A batch waits for unread calls that arrived before it was due, but only until it has its share of them. A batch that
// took the whole backlog would leave the other workers idle while it ran.
bool Lane::WaitsForUnreadCalls(const JobBatch& batch) const {
  constexpr size_t kWorthARun = 8;
  const bool has_its_share = batch.jobs.size() >= std::max(kWorthARun, unread_.size() / 2);
  return unread_.front()->arrival_ns < batch.due_ns && !(has_its_share && batch.due_ns <= MonotonicNanos());
}

Lane::Task Lane::Start() {
  ++running_;
  const auto batch = std::ranges::min_element(batches_, {}, &JobBatch::due_ns);
  if (!unread_.empty() && (batch == batches_.end() || WaitsForUnreadCalls(*batch))) {
    Task task{std::move(unread_.front())};
    unread_.pop_front();
    --waiting_;
    ++running_calls_;
    return task;
  }
  waiting_ -= batch->jobs.size();
  running_calls_ += batch->jobs.size();
  running_batches_.splice(running_batches_.end(), batches_, batch);
  return {.batch = batch};
}

std::vector<Job> Lane::End(const Task& task) {
  --running_;
  running_calls_ -= task.call ? 1 : task.batch->jobs.size();
  if (task.call) return {};
  std::vector<Job> jobs = std::move(task.batch->jobs);
  running_batches_.erase(task.batch);
  return jobs;
}

}  // namespace plateau::core
