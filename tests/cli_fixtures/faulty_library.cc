// Plateau's own TensorFlow C library, with the faults that PLATEAU_TEST_FAULT names, between slashes. A node is known
// by the last part of its name.
//
//   wrong:NODE,...  adds 0.25 to the first element of these nodes' float32 results, or 12 to the bits of a bfloat16
//   late:NODE,...   the same, from the tenth run on
//   nudge:NODE,...  adds 0.4% to the first element of float32 results, or 1 to the bits of a bfloat16
//   leak            keeps 16 KiB for each run
//   crash           dies in its third run
#include <dlfcn.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>

#include "plateau/export.h"

struct Output {
  void* operation;
  int index;
};

namespace {

constexpr int kBFloat16 = 14;

bool Lists(const std::string& faults, const std::string& kind, const std::string& node) {
  const size_t start = faults.find(kind + ":");
  if (start == std::string::npos) return false;
  const size_t first = start + kind.size() + 1;
  const std::string nodes = "," + faults.substr(first, faults.find('/', first) - first) + ",";
  return nodes.find("," + node.substr(node.rfind('/') + 1) + ",") != std::string::npos;
}

}  // namespace

extern "C" {

const char* TF_OperationName(void* operation);
void* TF_TensorData(void* tensor);
int TF_TensorType(void* tensor);

PLATEAU_API void TF_SessionRun(void* session, void* options, const Output* feeds, void* const* values, int feed_count,
                               const Output* fetches, void** results, int fetch_count, void* const* targets,
                               int target_count, void* metadata, void* status) {
  static std::atomic<int> runs = 0;
  const char* setting = std::getenv("PLATEAU_TEST_FAULT");
  const std::string fault = setting != nullptr ? setting : "";
  const int run = ++runs;
  if (fault == "crash" && run == 3) std::raise(SIGKILL);
  if (fault == "leak") {
    constexpr size_t kLeak = 16 << 10;
    void* pages = mmap(nullptr, kLeak, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(pages, kLeak, MADV_NOHUGEPAGE);
    std::memset(pages, 1, kLeak);
  }
  reinterpret_cast<decltype(&TF_SessionRun)>(dlsym(RTLD_NEXT, "TF_SessionRun"))(
      session, options, feeds, values, feed_count, fetches, results, fetch_count, targets, target_count, metadata,
      status);
  for (int i = 0; i < fetch_count; ++i) {
    const std::string node = TF_OperationName(fetches[i].operation);
    const bool is_wrong = Lists(fault, "wrong", node) || (run >= 10 && Lists(fault, "late", node));
    if (results[i] == nullptr || !(is_wrong || Lists(fault, "nudge", node))) continue;
    if (TF_TensorType(results[i]) == kBFloat16) {
      *static_cast<uint16_t*>(TF_TensorData(results[i])) += is_wrong ? 12 : 1;
    } else {
      float& first = *static_cast<float*>(TF_TensorData(results[i]));
      first = is_wrong ? first + 0.25F : first * 1.004F;
    }
  }
}
}
