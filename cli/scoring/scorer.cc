#include "cli/scoring/scorer.h"

#include <algorithm>

#include "session/process.h"

namespace plateau::core {
namespace {

size_t BytesOf(const Batch& batch) {
  size_t bytes = 0;
  for (const Tensor& input : batch.inputs) {
    if (!input.has_value()) continue;
    bytes += input.byte_size();
    if (input.dtype() != DType::kString) continue;
    for (const String& text : input.Values<String>()) bytes += text.view().size();
  }
  for (const KeptCell& cell : batch.kept) bytes += sizeof(cell) + cell.text.size();
  for (const std::string& text : batch.texts) bytes += sizeof(std::string) + text.size();
  for (const BadRow& row : batch.bad_rows) bytes += sizeof(row) + row.reason.size() + row.text.size();
  return bytes;
}

// Other status codes mean a problem with the model or the machine, which would fail every row.
bool IsFaultOfRow(const Error& error) {
  return error.code() == Code::kInvalidArgument || error.code() == Code::kOutOfRange;
}

}  // namespace

// The first batch runs alone: it fixes the columns of the results, and shows how much memory a batch takes.
void Scorer::Add(Batch batch) {
  if (pool_ && BytesOf(batch) <= usual_bytes_) {
    return pool_->Add([this, batch = std::move(batch)]() -> OrderedPool::Finish {
      return [this, scored = Score(batch)] { deliver_(scored); };
    });
  }
  FinishAll();
  const Scored scored = Score(batch);
  deliver_(scored);
  if (!pool_ && scored.lines > 0 && options_.threads > 1) StartPool(batch, scored);
}

void Scorer::FinishAll() {
  if (pool_) pool_->FinishAll();
}

// Batches too large to run side by side still use every core, within their ops.
void Scorer::StartPool(const Batch& first, const Scored& scored) {
  constexpr size_t kMostBytes = size_t{256} << 20;
  constexpr size_t kWaitingForEachThread = 4;
  const size_t allowance = std::min(kMostBytes, RoomBeforeALimit() / 4);
  const size_t workspace = model_.model().session().budget()->usage(Use::kWorkspaces).peak_bytes;
  const size_t held = kWaitingForEachThread * (BytesOf(first) + scored.text.size());
  const size_t threads = std::clamp<size_t>(allowance / (workspace + held + 1), 1, options_.threads);
  const size_t capacity = threads == 1 ? 1 : threads * kWaitingForEachThread;
  usual_bytes_ = allowance / capacity;
  pool_.emplace(static_cast<int>(threads), capacity, /*overlaps=*/!model_.signature().depends_on_order());
}

Scored Scorer::Score(const Batch& batch) {
  Scored scored{.bad_rows = batch.bad_rows, .place_unit = batch.place_unit};
  if (batch.rows == 0) return scored;
  std::vector<Tensor> results;
  try {
    results = Run(batch);
  } catch (const Error& error) {
    if (!options_.skips_bad_rows || !batch.rows || !IsFaultOfRow(error))
      throw Explain(error, model_.signature(), batch, options_.source);
    if (batch.rows == 1) scored.bad_rows.push_back({batch.places[0], std::string(error.message()), batch.texts[0]});
    if (batch.rows > 1) ScoreRowByRow(batch, scored);
    std::ranges::sort(scored.bad_rows, {}, &BadRow::place);
    return scored;
  }
  scored.lines = writer_.Write(batch, results, scored.text);
  return scored;
}

void Scorer::ScoreRowByRow(const Batch& batch, Scored& scored) {
  for (int64_t row = 0; row < batch.rows; ++row) {
    const Scored single = Score(batch.Row(row));
    scored.text += single.text;
    scored.lines += single.lines;
    std::ranges::copy(single.bad_rows, std::back_inserter(scored.bad_rows));
  }
}

// If a batch runs out of memory while others are running, it is tried once more on its own.
std::vector<Tensor> Scorer::Run(const Batch& batch) {
  try {
    const std::shared_lock beside_others(running_);
    return RunOnce(model_.signature(), batch);
  } catch (const Error& error) {
    if (error.code() != Code::kResourceExhausted || model_.signature().depends_on_order()) throw;
  }
  const std::unique_lock alone(running_);
  return RunOnce(model_.signature(), batch);
}

}  // namespace plateau::core
