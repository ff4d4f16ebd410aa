#include "server/api/dispatcher.h"

#include <algorithm>
#include <chrono>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "server/api/grpc_messages.h"
#include "session/process.h"

namespace plateau::core {
namespace {

constexpr size_t kSpareWorkers = 32;

// For a call that needs no run: one for the status, or one that nobody waits for.
Reply AnswerAtOnce(const Answerer& answerer, const std::shared_ptr<Call>& call) {
  return std::get<Reply>(answerer.Start(call));
}

}  // namespace

Dispatcher::Dispatcher(Catalog& catalog, Loader& loader, const ServerOptions& options)
    : catalog_(catalog),
      loader_(loader),
      limits_(options.limits),
      account_{Budget::ForModel("requests", limits_.request_memory), Use::kCallerTensors},
      worker_count_(limits_.workers > 0 ? limits_.workers : UsableThreads()),
      metrics_(catalog),
      answerer_(catalog, options, metrics_) {
  workers_.reserve(worker_count_ + kSpareWorkers);
  const std::lock_guard lock(mutex_);
  workers_.emplace_back([this] { Work(); });
}

Dispatcher::~Dispatcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Dispatcher::Submit(std::shared_ptr<Call> call) {
  call->arrival_ns = MonotonicNanos();
  call->run_timeout_ms = (SecondsToNanos(limits_.run_seconds) + 999'999) / 1'000'000;
  call->is_for_listed_model = catalog_.Has(call->model.name);
  if (call->method == Method::kReloadConfig) return Reload(call);
  // Probes ask for the status, and a server that is only busy must not fail them.
  if (call->method == Method::kStatus) return Finish(*call, AnswerAtOnce(answerer_, call));
  std::unique_lock lock(mutex_);
  Lane& lane = LaneOf(*call);
  const std::optional<Error> overload = OverloadOf(lane);
  if (!overload) return lane.Add(std::move(call));
  lock.unlock();
  Finish(*call, Reply::Of(*overload));
}

void Dispatcher::Reload(const std::shared_ptr<Call>& call) {
  try {
    loader_.Reload(ParseReloadRequest(call->body), [this, call](const std::optional<Error>& error) {
      Finish(*call, error ? Reply::Of(*error) : Reply{.body = ReloadedMessage()});
    });
  } catch (...) {
    catalog_.CountRejectedConfig();
    Finish(*call, Reply::Of(CurrentError()));
  }
}

// Wakes one worker, which wakes another if there is more work.
void Dispatcher::Wake() {
  std::unique_lock lock(mutex_);
  if (NextTurn().lane == nullptr) return;
  lock.unlock();
  has_work_.notify_one();
}

std::optional<Error> Dispatcher::Overload(const ModelSpec& model) {
  const std::lock_guard lock(mutex_);
  const auto lane = lanes_.find(model.name);
  return lane == lanes_.end() ? std::nullopt : OverloadOf(lane->second);
}

std::optional<Error> Dispatcher::OverloadOf(const Lane& lane) const {
  if (lane.calls() < capacity()) return std::nullopt;
  return ResourceExhausted("the server is overloaded: the model's queue of {} is full", limits_.queue_length);
}

Lane& Dispatcher::LaneOf(const Call& call) {
  const std::string_view name = call.is_for_listed_model ? std::string_view(call.model.name) : "";
  if (const auto found = lanes_.find(name); found != lanes_.end()) return found->second;
  std::erase_if(lanes_, [](const auto& lane) { return lane.second.calls() == 0; });
  return lanes_[std::string(name)];
}

void Dispatcher::Withdraw(const Call& call) {
  std::shared_ptr<Call> withdrawn;
  {
    const std::lock_guard lock(mutex_);
    for (auto lane = lanes_.begin(); !withdrawn && lane != lanes_.end(); ++lane)
      withdrawn = lane->second.Withdraw(call);
  }
  if (withdrawn) Finish(*withdrawn, AnswerAtOnce(answerer_, withdrawn));
}

void Dispatcher::Refuse(Call& call, const Error& error) {
  call.is_for_listed_model = catalog_.Has(call.model.name);
  Finish(call, Reply::Of(error));
}

std::string Dispatcher::RenderMetrics() {
  std::unique_lock lock(mutex_);
  Activity activity{.running = running_, .request_bytes = account_.budget->used()};
  for (const auto& [name, lane] : lanes_) activity.waiting += lane.waiting();
  lock.unlock();
  return metrics_.Render(activity);
}

Dispatcher::Turn Dispatcher::NextTurn() {
  const auto claim = [](const Lane& lane) { return std::pair(lane.running(), lane.last_turn); };
  Turn turn;
  for (auto& [name, lane] : lanes_) {
    if (running_ >= worker_count_ + (lane.running() == 0 ? kSpareWorkers : 0)) continue;
    const int64_t due_ns = lane.NextDue();
    turn.due_ns = std::min(turn.due_ns, due_ns);
    const bool is_due = due_ns == 0 || (due_ns != Lane::kNever && due_ns <= MonotonicNanos());
    if (is_due && (turn.lane == nullptr || claim(lane) < claim(*turn.lane))) turn.lane = &lane;
  }
  return turn;
}

void Dispatcher::Sleep(std::unique_lock<std::mutex>& lock, int64_t until_ns) {
  if (until_ns >= alarm_ns_) return has_work_.wait(lock);
  alarm_ns_ = until_ns;
  has_work_.wait_for(lock, std::chrono::nanoseconds(until_ns - MonotonicNanos()));
  if (alarm_ns_ == until_ns) alarm_ns_ = Lane::kNever;
}

void Dispatcher::KeepAWorkerInReserve() try {
  if (running_ == workers_.size() && workers_.size() < worker_count_ + kSpareWorkers && !stopping_)
    workers_.emplace_back([this] { Work(); });
} catch (const std::system_error&) {
  // No more threads can be started, so the existing workers share the work.
}

void Dispatcher::Work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    Turn turn = NextTurn();
    for (; turn.lane == nullptr; turn = NextTurn()) {
      if (stopping_) return;
      Sleep(lock, turn.due_ns);
    }
    const Lane::Task task = turn.lane->Start();
    turn.lane->last_turn = ++turns_;
    ++running_;
    KeepAWorkerInReserve();
    Perform(*turn.lane, task, lock);
  }
}

void Dispatcher::Perform(Lane& lane, const Lane::Task& task, std::unique_lock<std::mutex>& lock) {
  const bool has_more = NextTurn().due_ns < alarm_ns_;
  lock.unlock();
  if (has_more) has_work_.notify_one();
  std::variant<Reply, Job> started;
  std::vector<Reply> replies;
  if (task.call) {
    started = answerer_.Start(task.call);
  } else {
    replies = answerer_.Run(*task.batch);
  }
  // The call's place in the queue is freed before its reply is sent, so a client that sends one request at a time is
  // never refused.
  lock.lock();
  --running_;
  std::vector<Job> jobs = lane.End(task);
  if (Job* job = std::get_if<Job>(&started)) lane.Join(std::move(*job));
  for (size_t i = 0; replies.empty() && i < jobs.size(); ++i) lane.Retry(std::move(jobs[i]));
  lock.unlock();
  if (Reply* reply = std::get_if<Reply>(&started); reply != nullptr && task.call) Finish(*task.call, std::move(*reply));
  for (size_t i = 0; i < replies.size(); ++i) Finish(*jobs[i].call, std::move(replies[i]));
}

void Dispatcher::Finish(Call& call, Reply reply) {
  metrics_.Record(call, reply.code);
  ChargedString(account_).swap(call.body);
  std::exchange(call.finish, nullptr)(std::move(reply));
}

}  // namespace plateau::core
