#include "cli/runtime/python_tensorflow.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <filesystem>

#include "cli/runtime/child_process.h"
#include "cli/runtime/descriptor.h"
#include "format/file.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

constexpr double kPatienceSeconds = 60;
constexpr const char* kLibraryName = "libtensorflow_cc.so.2";

// The script only locates TensorFlow, because importing it would take seconds. It leaves the working folder out of the
// search path, so that no file there gets run by accident. It answers on its own descriptor, because Python's start-up
// code may print to standard output.
constexpr int kAnswerDescriptor = 3;
constexpr const char* kQuestion = R"(
import sys
sys.path[:] = [folder for folder in sys.path if folder]
import importlib.util, os
spec = importlib.util.find_spec("tensorflow")
os.write(int(sys.argv[1]), os.fsencode(spec and spec.origin or ""))
)";

// The package's __init__.py, or nothing if there is none.
std::string AskForPackage(const std::string& python) {
  int ends[2] = {-1, -1};
  if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) throw FileError("a pipe", errno);
  const Descriptor reader(ends[0]), writer(ends[1]);
  ChildProcess child({python, "-c", kQuestion, std::to_string(kAnswerDescriptor)},
                     {{STDERR_FILENO, STDOUT_FILENO}, {writer.get(), kAnswerDescriptor}});
  if (!child.HasEnded(kPatienceSeconds)) throw Error(Code::kUnavailable, fmt::format("{} does not answer", python));
  if (child.exit_status() != 0) throw FailedPrecondition("{} {}", python, child.DescribeEnd());
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(read(reader.get(), path.data(), path.size()), 0));
  return path;
}

std::string FindLibrary(const std::string& python) {
  const fs::path package = fs::path(AskForPackage(python)).parent_path();
  if (package.empty()) throw NotFound("{} has no package tensorflow", python);
  const fs::path library = package / kLibraryName;
  if (!IsFile(library))
    throw NotFound("the TensorFlow of {}, in {}, has no {}", python, package.string(), kLibraryName);
  // TensorFlow finds its other libraries relative to its real path, so links are resolved.
  return fs::canonical(library);
}

}  // namespace

std::string FindPythonsTensorFlow() {
  const char* const chosen = std::getenv("PLATEAU_PYTHON");
  try {
    return FindLibrary(chosen != nullptr && *chosen != '\0' ? chosen : "python3");
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("no TensorFlow to compare with: {}. Set PLATEAU_PYTHON to a Python that has "
                                          "TensorFlow, or name a libtensorflow.so with --against",
                                          error.message()));
  }
}

}  // namespace plateau::core
