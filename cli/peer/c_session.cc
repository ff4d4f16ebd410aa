#include "cli/peer/c_session.h"

#include <protozero/pbf_writer.hpp>

#include <chrono>

namespace plateau::peer {
namespace {

constexpr int kStringType = 7;
constexpr size_t kStringSize = 24;
constexpr int kTimeoutField = 2;  // Of RunOptions.

void RequireStrings(const CLibrary& api) {
  if (api.StringInit == nullptr) throw Failure(Failure::kUnimplemented, "string tensors need TensorFlow 2.4 or later");
}

class Tensors {
 public:
  // A tensor from TF_AllocateTensor does not own the strings that are copied into it, so feeds must free theirs.
  Tensors(const CLibrary& api, size_t count, bool own_strings)
      : api_(api), tensors_(count), own_strings_(own_strings) {}
  Tensors(const Tensors&) = delete;
  Tensors& operator=(const Tensors&) = delete;
  ~Tensors() {
    for (void* tensor : tensors_) {
      if (tensor == nullptr) continue;
      if (own_strings_ && api_.TensorType(tensor) == kStringType) ForEachString(tensor, api_.StringDealloc);
      api_.DeleteTensor(tensor);
    }
  }

  void** data() { return tensors_.data(); }
  int size() const { return static_cast<int>(tensors_.size()); }

  void TakeFrom(Message& message) {
    for (void*& tensor : tensors_) {
      const int dtype = static_cast<int>(message.Take());
      std::vector<int64_t> dims(message.Take());
      size_t count = 1;
      for (int64_t& dim : dims) count *= dim = message.Take();
      const bool is_string = dtype == kStringType;
      if (is_string) RequireStrings(api_);
      const std::string_view bytes = is_string ? "" : message.TakeText();
      tensor = api_.AllocateTensor(dtype, dims.data(), static_cast<int>(dims.size()),
                                   is_string ? count * kStringSize : bytes.size());
      if (tensor == nullptr) throw Failure(Failure::kInternal, "TF_AllocateTensor failed");
      if (!bytes.empty()) std::memcpy(api_.TensorData(tensor), bytes.data(), bytes.size());
      if (!is_string) continue;
      ForEachString(tensor, api_.StringInit);
      ForEachString(tensor, [&](void* string) {
        const std::string_view text = message.TakeText();
        api_.StringCopy(string, text.data(), text.size());
      });
    }
  }

  void PutInto(Message& message) const {
    for (void* tensor : tensors_) {
      if (tensor == nullptr) throw Failure(Failure::kInternal, "TF_SessionRun left a result out");
      message.Put(api_.TensorType(tensor)).Put(api_.NumDims(tensor));
      for (int axis = 0; axis < api_.NumDims(tensor); ++axis) message.Put(api_.Dim(tensor, axis));
      if (api_.TensorType(tensor) != kStringType) {
        message.PutText({static_cast<const char*>(api_.TensorData(tensor)), api_.TensorByteSize(tensor)});
        continue;
      }
      RequireStrings(api_);
      ForEachString(tensor, [&](void* string) {
        message.PutText({api_.StringGetDataPointer(string), api_.StringGetSize(string)});
      });
    }
  }

 private:
  template <class Visit>
  void ForEachString(void* tensor, const Visit& visit) const {
    size_t count = 1;
    for (int axis = 0; axis < api_.NumDims(tensor); ++axis) count *= api_.Dim(tensor, axis);
    for (size_t i = 0; i < count; ++i) visit(static_cast<char*>(api_.TensorData(tensor)) + i * kStringSize);
  }

  const CLibrary& api_;
  std::vector<void*> tensors_;
  bool own_strings_;
};

}  // namespace

CSession::CSession(const CLibrary& api, Message& request) : api_(api), graph_(api.NewGraph(), api.DeleteGraph) {
  const std::string folder(request.TakeText());
  const std::vector<std::string> tags = request.TakeTexts();
  const std::string_view graph_def = request.TakeText();
  const Owned options(api.NewSessionOptions(), api.DeleteSessionOptions);
  if (graph_def.empty()) {
    std::vector<const char*> names;
    for (const std::string& tag : tags) names.push_back(tag.c_str());
    session_ = api.Checked(api.LoadSessionFromSavedModel, options.get(), nullptr, folder.c_str(), names.data(),
                           static_cast<int>(names.size()), graph_.get(), nullptr);
    return;
  }
  const Owned buffer(api.NewBufferFromString(graph_def.data(), graph_def.size()), api.DeleteBuffer);
  const Owned import_options(api.NewImportGraphDefOptions(), api.DeleteImportGraphDefOptions);
  api.Checked(api.GraphImportGraphDef, graph_.get(), buffer.get(), import_options.get());
  session_ = api.Checked(api.NewSession, graph_.get(), options.get());
}

CSession::~CSession() {
  const Owned status(api_.NewStatus(), api_.DeleteStatus);
  api_.CloseSession(session_, status.get());
  api_.DeleteSession(session_, status.get());
}

void CSession::Extend(Message& request) {
  const std::string_view graph_def = request.TakeText();
  const std::vector<std::string> names = request.TakeTexts();
  const std::vector<Output> tensors = FindOutputs(names);
  const Owned buffer(api_.NewBufferFromString(graph_def.data(), graph_def.size()), api_.DeleteBuffer);
  const Owned options(api_.NewImportGraphDefOptions(), api_.DeleteImportGraphDefOptions);
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string node = names[i].substr(0, names[i].rfind(':'));
    api_.ImportGraphDefOptionsAddInputMapping(options.get(), node.c_str(), tensors[i].index, tensors[i]);
  }
  api_.Checked(api_.GraphImportGraphDef, graph_.get(), buffer.get(), options.get());
}

Message CSession::Run(Message& request) const {
  Owned run_options(nullptr, api_.DeleteBuffer);
  if (const int64_t timeout_ms = request.Take(); timeout_ms > 0) {
    std::string proto;
    protozero::pbf_writer(proto).add_int64(kTimeoutField, timeout_ms);
    run_options.reset(api_.NewBufferFromString(proto.data(), proto.size()));
  }
  const bool results_wanted = request.Take() != 0;
  const std::vector<Output> feeds = FindOutputs(request.TakeTexts());
  Tensors values(api_, feeds.size(), /*own_strings=*/true);
  values.TakeFrom(request);
  const std::vector<Output> fetches = FindOutputs(request.TakeTexts());
  Tensors results(api_, fetches.size(), /*own_strings=*/false);
  std::vector<void*> targets;
  for (const std::string& name : request.TakeTexts()) targets.push_back(FindOperation(name));

  const auto start = std::chrono::steady_clock::now();
  api_.Checked(api_.SessionRun, session_, run_options.get(), feeds.data(), values.data(), values.size(), fetches.data(),
               results.data(), results.size(), targets.data(), static_cast<int>(targets.size()), nullptr);
  const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;

  Message reply;
  reply.Put(0).PutText("").Put(elapsed.count());
  if (results_wanted) results.PutInto(reply);
  return reply;
}

void* CSession::FindOperation(const std::string& name) const {
  void* operation = api_.GraphOperationByName(graph_.get(), name.c_str());
  if (operation == nullptr) throw Failure(Failure::kNotFound, "the graph has no node '" + name + "'");
  return operation;
}

std::vector<Output> CSession::FindOutputs(const std::vector<std::string>& names) const {
  std::vector<Output> outputs;
  for (const std::string& name : names) {
    const size_t colon = name.rfind(':');
    outputs.push_back(
        {FindOperation(name.substr(0, colon)), colon == std::string::npos ? 0 : std::stoi(name.substr(colon + 1))});
  }
  return outputs;
}

}  // namespace plateau::peer
