#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>

#include "cli/peer/wire.h"
#include "cli/runtime/child_process.h"
#include "cli/runtime/descriptor.h"
#include "cli/runtime/runtime.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;
using peer::Message;

void PutTensor(const Tensor& tensor, Message& message) {
  message.Put(static_cast<int64_t>(tensor.dtype())).Put(tensor.rank());
  for (const int64_t dim : tensor.shape().dims()) message.Put(dim);
  if (tensor.dtype() == DType::kString) {
    for (const String& text : tensor.Values<String>()) message.PutText(text);
  } else {
    message.PutText({reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size()});
  }
}

// A handle means nothing outside its process, and comes as a tensor without a value.
Tensor TakeTensor(Message& message) {
  const DType dtype = DTypeFromProto(message.Take());
  Shape shape;
  for (int64_t rank = message.Take(); rank > 0; --rank) shape.Append(message.Take());
  const std::string_view bytes = dtype == DType::kString ? "" : message.TakeText();
  if (IsHandle(dtype) || ElementSize(dtype) == 0) return {};
  Tensor tensor = Tensor::Allocate({Budget::Process(), Use::kCallerTensors}, dtype, shape);
  if (dtype == DType::kString) {
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetString(i, message.TakeText());
  } else if (bytes.size() != tensor.byte_size()) {
    throw Internal("the library gave {} bytes for {}", bytes.size(), tensor);
  } else if (!bytes.empty()) {
    std::memcpy(tensor.mutable_bytes(), bytes.data(), bytes.size());
  }
  return tensor;
}

std::optional<Error> TakeStatus(Message& reply) {
  const auto code = static_cast<Code>(reply.Take());
  const std::string_view message = reply.TakeText();
  return code == Code::kOk ? std::nullopt : std::optional(Error(code, message));
}

class LibraryRuntime final : public Runtime {
 public:
  LibraryRuntime(const std::string& library, const Model& model, int callers) : library_(library) {
    load_.Put(peer::kLoad).PutText(model.folder()).PutTexts(model.tags());
    model.ReadGraphDef([&](std::string_view graph_def) { load_.PutText(model.is_saved_model() ? "" : graph_def); });
    StartPeer(callers);
    version_ = Load(0);
  }

  std::string name() const override { return fmt::format("{} {}", fs::path(library_).filename().string(), version_); }
  pid_t pid() const override { return child_->pid(); }

  Answer Run(int caller, const Call& call) override {
    Message request;
    request.Put(peer::kRun).Put(call.on_new_thread).Put(call.timeout_ms).Put(call.results_wanted).PutTexts(call.feeds);
    for (const Tensor& value : call.values) PutTensor(value, request);
    Message reply = Exchange(caller, request.PutTexts(call.fetches).PutTexts(call.targets));
    Answer answer{.error = TakeStatus(reply), .seconds = static_cast<double>(reply.Take()) * 1e-9};
    if (answer.error || !call.results_wanted) return answer;
    for (size_t i = 0; i < call.fetches.size(); ++i) answer.results.push_back(TakeTensor(reply));
    return answer;
  }

  void Extend(const std::string& graph_def, const std::vector<std::string>& shared_tensors) override {
    Message reply = Exchange(0, Message().Put(peer::kExtend).PutText(graph_def).PutTexts(shared_tensors));
    if (const std::optional<Error> error = TakeStatus(reply)) throw Error(*error);
  }

  void Reload(int caller) override { Load(caller); }

 private:
  void StartPeer(int callers) {
    std::vector<Descriptor> far_ends;
    // What the library prints must not mix with a report.
    std::vector<std::pair<int, int>> descriptors = {{STDERR_FILENO, STDOUT_FILENO}};
    for (int i = 0; i < callers; ++i) {
      int ends[2] = {-1, -1};
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
      sockets_.emplace_back(ends[0]);
      // The duplicate is numbered above the child's socket descriptors, so that passing one socket to the child never
      // overwrites another.
      far_ends.emplace_back(fcntl(Descriptor(ends[1]).get(), F_DUPFD_CLOEXEC, peer::kFirstSocket + callers));
      descriptors.emplace_back(far_ends.back().get(), peer::kFirstSocket + i);
    }
    const fs::path program = fs::read_symlink("/proc/self/exe").replace_filename("plateau-peer");
    // Without a slash, dlopen would search the system's folders and not the present one.
    const std::string path = fs::exists(library_) ? fs::absolute(library_).string() : library_;
    child_.emplace(std::vector<std::string>{program, path, std::to_string(callers)}, descriptors);
  }

  std::string Load(int caller) {
    Message reply = Exchange(caller, load_);
    if (std::optional<Error> error = TakeStatus(reply)) {
      error->Prepend(fmt::format("{} cannot load the model", library_));
      throw Error(*error);
    }
    reply.Take();
    return std::string(reply.TakeText());
  }

  Message Exchange(int caller, const Message& request) {
    Message reply;
    if (request.Send(sockets_[caller].get()) && reply.Receive(sockets_[caller].get())) return reply;
    const std::lock_guard lock(child_mutex_);
    throw Error(Code::kUnavailable, fmt::format("the process that runs {} {}", library_,
                                                child_->HasEnded(5) ? child_->DescribeEnd() : "does not answer"));
  }

  const std::string library_;
  std::string version_;
  Message load_;
  std::vector<Descriptor> sockets_;
  std::mutex child_mutex_;
  std::optional<ChildProcess> child_;
};

}  // namespace

std::unique_ptr<Runtime> StartLibrary(const std::string& library, const Model& model, int callers) {
  return std::make_unique<LibraryRuntime>(library, model, callers);
}

}  // namespace plateau::core
