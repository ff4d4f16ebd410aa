#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/model/chosen_model.h"
#include "cli/model/request_generator.h"
#include "io/files/request_file.h"

namespace plateau::core {

// Where requests come from, as the command line says.
struct RequestChoice {
  std::string path;  // If this is empty, requests are generated.
  InputFormat format = InputFormat::kDetect;
  std::string encoding;
  ReadOptions reading = {.batch_size = 1};
  uint64_t seed = 1;
};

// A model with the requests to run on it. The two are opened together because a file may name the signature.
class Requests {
 public:
  Requests(ModelChoice model, const RequestChoice& choice);

  // The model choice, with the signature that the file names filled in.
  const ModelChoice& model_choice() const { return model_choice_; }
  const ChosenModel& model() const { return *model_; }
  bool made_up() const { return !file_; }
  // For messages.
  std::string source() const { return file_ ? file_->name() : "a made-up request"; }
  std::optional<double> progress() const { return file_ ? file_->progress() : std::nullopt; }

  ReadOptions& reading() { return choice_.reading; }

  // Gives `take` each batch, until it returns false. Made-up requests never end. Call it once.
  void Read(
      Callback<bool(Batch)> take, Callback<void()> on_pause = [] {});
  // Returns the first few batches, and at least one, for a caller that runs them repeatedly.
  std::vector<Batch> TakePool();

 private:
  ModelChoice model_choice_;
  RequestChoice choice_;
  std::optional<ChosenModel> model_;
  std::optional<RequestFile> file_;
};

// The rows of a batch; for whole tensors, the first dimension of the first.
int64_t RowCount(const Batch& batch);

}  // namespace plateau::core
