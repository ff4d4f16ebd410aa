#include "tests/data/pipelines.h"

#include "format/file.h"
#include "graph/import.h"

namespace plateau::core {

void Pipelines::Open(const SessionOptions& options) {
  Close();
  budget_ = MakeModelBudget("pipelines", options);
  if (!graph_) {
    const Account account{Budget::Process(), Use::kGraph};
    const File file("tests/data/pipelines.pb");
    const std::shared_ptr<const Blob> blob = Blob::Copy(account, file.Head(file.size()));
    graph_ = ImportGraphDef(Graph(), blob, blob->bytes(), account);
  }
  session_.emplace(std::make_shared<SharedGraph>(graph_, budget_), options);
}

void Pipelines::Close() {
  if (!session_) return;
  session_.reset();
  EXPECT_EQ(usage(Use::kFunctions).count, 0);
  EXPECT_EQ(usage(Use::kIterators).count, 0);
  EXPECT_EQ(budget_->used(), 0);
}

Tensor Pipelines::Run(std::string_view node, bool fetches, const Request& request) {
  String text;
  text.MakeView(request.text.data(), request.text.size());
  const Tensor values[] = {Tensor::Borrow(DType::kInt64, {}, &request.n), Tensor::Borrow(DType::kString, {}, &text)};
  const Tensor* const feeds[] = {&values[0], &values[1]};
  const Endpoint placeholders[] = {graph_->FindTensor("n:0"), graph_->FindTensor("text:0")};
  const Endpoint wanted{graph_->FindNode(node).value(), 0};
  const size_t fetch_count = fetches ? 1 : 0;
  Tensor result;
  session_->Run({placeholders, {&wanted, fetch_count}, {&wanted.node, 1 - fetch_count}}, feeds, {&result, fetch_count},
                request.options);
  return result;
}

void Pipelines::Do(std::string_view target, const Request& request) { Run(target, false, request); }

int64_t Pipelines::Number(std::string_view node, const Request& request) {
  return Run(node, true, request).Values<int64_t>()[0];
}

std::string Pipelines::Text(std::string_view node, const Request& request) {
  return std::string(Run(node, true, request).Values<String>()[0].view());
}

}  // namespace plateau::core
