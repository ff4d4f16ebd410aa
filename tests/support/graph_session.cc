#include "tests/support/graph_session.h"

#include <unistd.h>

#include <algorithm>

#include "base/cgroup.h"
#include "base/environment.h"
#include "format/text_format.h"
#include "graph/import.h"
#include "ops/convert.h"

namespace plateau::test {

using namespace core;

namespace {

Account CallerAccount() { return {Budget::Process(), Use::kCallerTensors}; }

}  // namespace

core::Tensor FloatTensor(const Shape& shape, const std::vector<float>& values) {
  core::Tensor tensor = core::Tensor::Allocate(CallerAccount(), DType::kFloat32, shape);
  const std::span<float> elements = tensor.MutableValues<float>();
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = values[std::min(i, values.size() - 1)];
  return tensor;
}

std::vector<float> FloatsOf(const core::Tensor& tensor) {
  return {tensor.Values<float>().begin(), tensor.Values<float>().end()};
}

GraphSession::GraphSession(const GraphText& text, const core::SessionOptions& options) {
  const Account account{MakeModelBudget("test", options), Use::kGraph};
  const auto blob = Blob::Copy(account, TextToBinary("GraphDef", text.text() + "versions { producer: 2000 }", account));
  const auto graph = ImportGraphDef(Graph(), blob, blob->bytes(), account);
  graph_ = graph;
  session_ = std::make_unique<core::Session>(std::make_shared<SharedGraph>(graph, account.budget), options);
}

std::vector<Endpoint> GraphSession::Endpoints(const Names& names) const {
  const auto graph = graph_.lock();
  std::vector<Endpoint> endpoints;
  for (const std::string& name : names) endpoints.push_back(graph ? graph->FindTensor(name) : Endpoint());
  return endpoints;
}

std::vector<core::Tensor> GraphSession::Run(const Feeds& feeds, const Names& fetches, const Names& targets,
                                            const core::RunOptions& options) {
  Names feed_names;
  std::vector<const core::Tensor*> values;
  for (const auto& [name, value] : feeds) {
    feed_names.push_back(name);
    values.push_back(&value);
  }
  std::vector<int32_t> target_ids;
  for (const Endpoint target : Endpoints(targets)) target_ids.push_back(target.node);
  std::vector<core::Tensor> results(fetches.size());
  session_->Run({Endpoints(feed_names), Endpoints(fetches), target_ids}, values, results, options);
  return results;
}

core::Callable GraphSession::MakeCallable(const Names& feeds, const Names& fetches) {
  return session_->MakeCallable({Endpoints(feeds), Endpoints(fetches)});
}

GraphSession::Names GraphSession::Steps(const Feeds& feeds, const Names& fetches) {
  Names ops;
  const StepListener on_step = [&](const core::StepReport& report) {
    if (report.depth == 0) ops.emplace_back(report.op_name);
  };
  Run(feeds, fetches, {}, {.on_step = &on_step});
  return ops;
}

SampleRequest::SampleRequest(const Signature& signature, int64_t rows) : signature_(signature) {
  for (const TensorSpec& spec : signature.definition().inputs) {
    Shape shape;
    for (const int64_t dim : spec.shape.dims()) shape.Append(dim >= 0 ? dim : shape.rank() == 0 ? rows : 3);
    core::Tensor& input = inputs_.emplace_back(core::Tensor::Allocate(CallerAccount(), spec.dtype, shape));
    if (spec.dtype == DType::kString) {
      for (int64_t i = 0; i < input.size(); ++i) input.SetString(i, "the delivery of the red shoes is very fast");
    } else {
      ConvertElements(FloatTensor(shape, {1}), input);
    }
  }
  for (const core::Tensor& input : inputs_) pointers_.push_back(&input);
}

std::vector<core::Tensor> SampleRequest::Run(const core::RunOptions& options) const {
  std::vector<core::Tensor> results(signature_.definition().outputs.size());
  signature_.Run(pointers_, results, options);
  return results;
}

size_t ResidentBytes() { return NumberAfter(ReadKernelFile("/proc/self/smaps_rollup"), "Rss:").value() << 10; }

bool Eventually(Callback<bool()> condition) {
  for (int waits = 0; waits < 1000 && !condition(); ++waits) usleep(10'000);
  return condition();
}

bool IsLongRun() { return Environment("PLATEAU_LONG_TESTS") == "1"; }

}  // namespace plateau::test
