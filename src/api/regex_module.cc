// TensorFlow exports a version of RE2 that has some of the same symbols as ours, and another layout. A process that
// linked both would crash, and Debian has no archive of RE2 that fits into a shared library. So libplateau.so does not
// link RE2, but loads regex_engine.cc as a module whose symbols stay apart, when a model first needs it.
#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"
#include "ops/strings/regex_engine.h"

namespace plateau::core {
namespace {

std::filesystem::path OwnFolder() noexcept {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&OwnFolder), &library) == 0) return {};
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored).parent_path();
}

// Taken at load, since the library's path may be relative to a working folder that then changes.
const std::filesystem::path kOwnFolder = OwnFolder();

// Deep binding also hides a host's own `operator new` from RE2, and sanitizers abort on it, so it is a last resort.
bool NeedsDeepBinding() {
  const auto is_global = [](const char* symbol) { return dlsym(RTLD_DEFAULT, symbol) != nullptr; };
  return is_global("_ZN3re23RE2D1Ev") && !is_global("__sanitizer_set_report_path");  // The first is RE2::~RE2().
}

auto LoadEngine() {
  const std::filesystem::path path = kOwnFolder / PLATEAU_REGEX_MODULE;
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | (NeedsDeepBinding() ? RTLD_DEEPBIND : 0));
  void* entry = module ? dlsym(module, "plateau_private_new_regex") : nullptr;
  if (!entry) throw FailedPrecondition("regular expressions need a part of Plateau that did not load: {}", dlerror());
  return reinterpret_cast<decltype(&plateau_private_new_regex)>(entry);
}

}  // namespace

const Regex* plateau_private_new_regex(std::string_view pattern) {
  static const auto kNewRegex = LoadEngine();
  return kNewRegex(pattern);
}

}  // namespace plateau::core
