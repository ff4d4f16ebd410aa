#pragma once

#include <functional>
#include <optional>
#include <shared_mutex>

#include "cli/model/chosen_model.h"
#include "cli/scoring/ordered_pool.h"
#include "cli/scoring/result_writer.h"

namespace plateau::core {

// The results and the bad rows of one batch.
struct Scored {
  std::string text;
  int64_t lines = 0;
  std::vector<BadRow> bad_rows;  // In the file's order.
  std::string_view place_unit;
};

// Runs batches on all the cores that their memory allows, and delivers the results in order, on the caller's thread.
class Scorer {
 public:
  struct Options {
    std::string source;  // For messages.
    int threads;
    bool skips_bad_rows;
  };

  // The model and the writer must outlive it.
  Scorer(const ChosenModel& model, ResultWriter& writer, Options options, std::function<void(const Scored&)> deliver)
      : model_(model), writer_(writer), options_(std::move(options)), deliver_(std::move(deliver)) {}

  // Both throw the error of the first batch that fails. Nothing more is delivered after that.
  void Add(Batch batch);
  void FinishAll();

 private:
  void StartPool(const Batch& first, const Scored& scored);
  Scored Score(const Batch& batch);
  void ScoreRowByRow(const Batch& batch, Scored& scored);
  std::vector<Tensor> Run(const Batch& batch);

  const ChosenModel& model_;
  ResultWriter& writer_;
  const Options options_;
  const std::function<void(const Scored&)> deliver_;
  std::shared_mutex running_;
  size_t usual_bytes_ = 0;  // A batch whose inputs are larger than this is not queued in the pool.
  std::optional<OrderedPool> pool_;
};

}  // namespace plateau::core
