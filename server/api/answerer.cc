#include "server/api/answerer.h"

#include <algorithm>

#include "server/api/batching.h"
#include "server/api/grpc_messages.h"
#include "server/api/model_info.h"
#include "server/api/rest_messages.h"

namespace plateau::core {
namespace {

Reply Charged(Reply reply) {
  reply.charge.Resize(reply.body.size());
  return reply;
}

constexpr int64_t kNoLimit = INT64_MAX;

// Returns the time until the call's deadline, which may have passed. Without a deadline, it is the run timeout.
int64_t MillisLeft(const Call& call) {
  if (call.deadline_ns != Call::kNoDeadline) return (call.deadline_ns - MonotonicNanos()) / 1'000'000;
  return call.run_timeout_ms == 0 ? kNoLimit : call.run_timeout_ms;
}

// Writing a large reply can take longer than the run, so it also stops if the call times out or is cancelled.
Reply WriteReply(const Call& call, const Inference& inference, std::span<const Output> outputs) try {
  const int64_t left_ms = MillisLeft(call);
  const Deadline deadline(left_ms == kNoLimit ? 0 : std::max<int64_t>(1, left_ms), &call.cancelled);
  const DeadlineScope scope(deadline);
  return Charged(inference.write_reply(outputs));
} catch (...) {
  return Reply::Of(CurrentError());
}

Reply RunAlone(Call& call, const Inference& inference) try {
  const int64_t start_ns = MonotonicNanos();
  const std::vector<Output> outputs = inference.Run(call.RunOptionsNow());
  call.run_ns = MonotonicNanos() - start_ns;
  return WriteReply(call, inference, outputs);
} catch (...) {
  return Reply::Of(CurrentError());
}

// A batch gets half the time that its most urgent call has left, so that if one request never ends, the others still
// have time to run alone. A call that is nearly out of time does not reduce this below a second, because under overload
// that would break up every batch.
int64_t BatchTimeoutMs(const JobBatch& batch) {
  constexpr int64_t kLeastPatienceMs = 2000;
  int64_t shortest = kNoLimit, longest = 0;
  for (const Job& job : batch.jobs) {
    const int64_t left = MillisLeft(*job.call);
    shortest = std::min(shortest, left);
    longest = std::max(longest, left);
  }
  if (shortest == kNoLimit) return 0;
  const int64_t patience = std::min(std::max(shortest, kLeastPatienceMs), longest);
  return (batch.jobs.size() == 1 ? patience : patience / 2) + 1;
}

}  // namespace

std::variant<Reply, Job> Answerer::Start(const std::shared_ptr<Call>& call) const try {
  call->RunOptionsNow();  // Throws for an expired or cancelled call, which then need not be parsed.
  if (call->method == Method::kStatus) return Status(*call);
  Job job{call, catalog_.Find(call->model)};
  call->version = job.servable->version();
  ReplyOrInference read = call->protocol == Protocol::kRest
                              ? ReadRestRequest(*job.servable, *call, options_.limits.body_bytes)
                              : ReadGrpcRequest(*job.servable, *call, options_.grpc.tensor_content);
  if (Reply* reply = std::get_if<Reply>(&read)) return Charged(std::move(*reply));
  job.inference = std::get<Inference>(std::move(read));
  call->examples = job.inference.examples;
  const std::optional<BatchingOptions>& batching = job.servable->batching();
  const std::optional<int64_t> rows = batching ? BatchableRows(job.inference, *batching) : std::nullopt;
  if (!rows) return RunAlone(*call, job.inference);
  job.rows = *rows;
  job.read_ns = MonotonicNanos();
  return job;
} catch (...) {
  return Reply::Of(CurrentError());
}

Reply Answerer::Status(const Call& call) const {
  const std::vector<VersionStatus> versions = catalog_.Status(call.model);
  return {.body = call.protocol == Protocol::kRest ? StatusJson(versions) : StatusMessage(versions)};
}

std::vector<Reply> Answerer::Run(const JobBatch& batch) const {
  const Job& first = batch.jobs[0];
  const BatchingOptions& batching = *first.servable->batching();  // NOLINT(bugprone-unchecked-optional-access)
  const int64_t rows_to_run = RowsToRun(batch.rows, batching);
  if (!batch.is_retry) metrics_.RecordBatch(batch, rows_to_run);
  std::vector<Reply> replies;
  if (batch.jobs.size() > 1 || (rows_to_run != batch.rows && !first.call->cancelled))
    replies = RunAsOne(batch, batching);
  // A single request that failed with padding rows is run again without them, so that its error describes only what the
  // caller sent.
  if (replies.empty() && batch.jobs.size() == 1) replies.push_back(RunAlone(*first.call, first.inference));
  return replies;
}

std::vector<Reply> Answerer::RunAsOne(const JobBatch& batch, const BatchingOptions& batching) const try {
  std::vector<const Inference*> inferences;
  inferences.reserve(batch.jobs.size());
  for (const Job& job : batch.jobs) inferences.push_back(&job.inference);
  const int64_t start_ns = MonotonicNanos();
  const std::vector<std::vector<Output>> outputs =
      RunTogether(inferences, batching, batch.jobs[0].call->account(), {BatchTimeoutMs(batch), &batch.abandoned});
  const int64_t run_ns = MonotonicNanos() - start_ns;
  std::vector<Reply> replies;
  replies.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Job& job = batch.jobs[i];
    job.call->run_ns = run_ns;
    replies.push_back(WriteReply(*job.call, job.inference, outputs[i]));
  }
  return replies;
} catch (...) {
  return {};
}

}  // namespace plateau::core
