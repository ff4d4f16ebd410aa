#include "cli/model/requests.h"

#include "cli/terminal/output.h"

namespace plateau::core {

Requests::Requests(ModelChoice model, const RequestChoice& choice) : model_choice_(std::move(model)), choice_(choice) {
  if (!choice.path.empty()) {
    file_.emplace(choice.path, choice.format, choice.encoding);
    if (model_choice_.signature.empty()) model_choice_.signature = file_->signature_name();
  }
  model_.emplace(model_choice_);
  choice_.reading.note = Note;
}

void Requests::Read(Callback<bool(Batch)> take, Callback<void()> on_pause) {
  if (file_) return file_->Read(model_->schema(), choice_.reading, take, on_pause);
  RequestGenerator generator(model_->signature(), model_->schema());
  while (take(generator.Generate(choice_.reading.batch_size, choice_.seed++))) continue;
}

std::vector<Batch> Requests::TakePool() {
  constexpr size_t kMostBytes = size_t{32} << 20;
  const size_t most_batches = file_ ? 1024 : 16;
  std::vector<Batch> pool;
  size_t bytes = 0;
  Read([&](Batch batch) {
    for (const Tensor& input : batch.inputs) bytes += input.has_value() ? input.byte_size() : 0;
    pool.push_back(std::move(batch));
    return pool.size() < most_batches && bytes < kMostBytes;
  });
  if (pool.empty()) throw InvalidArgument("{}: the file holds no requests", source());
  return pool;
}

int64_t RowCount(const Batch& batch) {
  if (batch.rows) return *batch.rows;
  for (const Tensor& input : batch.inputs) {
    if (input.has_value() && input.rank() > 0) return input.dim(0);
  }
  return 1;
}

}  // namespace plateau::core
