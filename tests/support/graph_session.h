#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "session/model.h"
#include "tests/support/graph_text.h"

namespace plateau::test {

// The last value stands for any that are missing.
core::Tensor FloatTensor(const core::Shape& shape, const std::vector<float>& values);
std::vector<float> FloatsOf(const core::Tensor& tensor);

// A session on a graph in text form, called by names.
class GraphSession {
 public:
  using Names = std::vector<std::string>;
  using Feeds = std::vector<std::pair<std::string, core::Tensor>>;

  explicit GraphSession(const GraphText& graph, const core::SessionOptions& options = {});

  core::Session& session() { return *session_; }
  size_t Bytes(core::Use use) const { return session_->budget()->usage(use).bytes; }

  std::vector<core::Tensor> Run(const Feeds& feeds, const Names& fetches, const Names& targets = {},
                                const core::RunOptions& options = {});
  std::vector<float> Fetch(const Feeds& feeds, const std::string& fetch) { return FloatsOf(Run(feeds, {fetch})[0]); }
  core::Callable MakeCallable(const Names& feeds, const Names& fetches);
  // The ops of the steps that a run takes.
  Names Steps(const Feeds& feeds, const Names& fetches);

 private:
  std::vector<core::Endpoint> Endpoints(const Names& names) const;

  std::weak_ptr<const core::Graph> graph_;
  std::unique_ptr<core::Session> session_;
};

// Models of the corpus for the tests of loading and memory. Among them are a graph that is large enough to be mapped,
// loops of both kinds, sliced variables, and tables filled from assets.
inline constexpr const char* kSampleModels[] = {
    "corpus/keras2/multi_task_ranker/model", "corpus/keras3/keras3_sequence/model", "corpus/tf1/tf1_dynamic_rnn/model",
    "corpus/tf1/tf1_legacy_init_op/model",   "corpus/tf1/tf1_partitioned/model",
};

// Inputs that any of kSampleModels accepts, with this many rows.
class SampleRequest {
 public:
  SampleRequest(const core::Signature& signature, int64_t rows);
  std::vector<core::Tensor> Run(const core::RunOptions& options = {}) const;
  std::span<const core::Tensor* const> inputs() const { return pointers_; }
  void Run(std::span<core::Tensor> results) const { signature_.Run(pointers_, results); }

 private:
  const core::Signature& signature_;
  std::vector<core::Tensor> inputs_;
  std::vector<const core::Tensor*> pointers_;
};

size_t ResidentBytes();
// Waits up to ten seconds, for what the janitor does in its own time.
bool Eventually(core::Callback<bool()> condition);
// Whether PLATEAU_LONG_TESTS asks for the full size of a test.
bool IsLongRun();

}  // namespace plateau::test
