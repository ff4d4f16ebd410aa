#include "cli/model/requests.h"

#include "cli/terminal/output.h"

namespace plateau::core {

Requests::Requests(ModelChoice model, const RequestChoice& choice) : model_choice_(std::move(model)), choice_(choice) {
  if (!choice.path.empty()) {
    file_.emplace(choice.path, choice.format);
    if (model_choice_.signature.empty()) model_choice_.signature = file_->signature_name().value_or("");
  }
  model_.emplace(model_choice_);
  if (file_) {
    file_->Start(model_->schema(),
                 {.batch_size = choice.batch_size, .decimal_mark = choice.decimal_mark, .note = Note});
  }
}

std::optional<Batch> Requests::Next() {
  if (file_) return file_->Next();
  if (!generator_) generator_.emplace(model_->signature(), model_->schema());
  return generator_->Generate(choice_.batch_size, choice_.seed++);
}

std::vector<Batch> Requests::TakePool() {
  constexpr size_t kMostBytes = size_t{32} << 20;
  const size_t most_batches = file_ ? 1024 : 16;
  std::vector<Batch> pool;
  for (size_t bytes = 0; pool.size() < most_batches && bytes < kMostBytes;) {
    std::optional<Batch> batch = Next();
    if (!batch) break;
    for (const Tensor& input : batch->inputs) bytes += input.has_value() ? input.byte_size() : 0;
    pool.push_back(std::move(*batch));
  }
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
