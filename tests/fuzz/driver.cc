// Hands the one target that is linked with it to libFuzzer, and adds two commands:
//
//   NAME_fuzzer --seeds FOLDER   writes the target's seeds
//   NAME_fuzzer --show FILE      prints an input in protobuf's text format, which is how findings are kept
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "tests/fuzz/message.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace plateau::core::fuzz {
namespace {

const Target& TheTarget() { return Targets().begin()->second; }

// Clang mangles the template behind `format_to` otherwise than the GCC that built libfmt, so it needs a copy of its
// own.
[[gnu::used]] void InstantiateFormatTo(fmt::appender out) { fmt::format_to(out, "{}", 0); }

void WriteSeeds(const std::filesystem::path& folder) {
  constexpr size_t kLargest = 16 << 10;
  for (const std::string& seed : TheTarget().seeds()) {
    if (seed.size() > kLargest) continue;
    std::ofstream(folder / fmt::format("seed-{:x}", std::hash<std::string>()(seed)), std::ios::binary) << seed;
  }
}

void MutateBytes(std::string& bytes) {
  constexpr size_t kRoom = 16;
  const size_t size = bytes.size();
  bytes.resize(size + kRoom);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::string_view command = *argc == 3 ? (*argv)[1] : "";
  if (command == "--seeds") {
    WriteSeeds((*argv)[2]);
  } else if (command == "--show" && !TheTarget().message.empty()) {
    std::fputs(Tree::Parse(TheTarget().message, ReadFile((*argv)[2])).ToText().c_str(), stdout);
  } else {
    return 0;
  }
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  // A graph can be refused in so many ways that those would fill the corpus, and few mutations would reach a kernel.
  constexpr int kMayKeep = 0, kDiscard = -1;
  return Run(TheTarget(), {data, size}) || TheTarget().message != "Calls" ? kMayKeep : kDiscard;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  // Some changes are to the bytes even so, for the wire format's sake.
  if (TheTarget().message.empty() || seed % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  char* const bytes = reinterpret_cast<char*>(data);
  Tree tree = Tree::Parse(TheTarget().message, {bytes, size});
  Mutate(tree, seed, MutateBytes);
  const std::string mutated = tree.Serialize();
  return mutated.size() <= max_size ? mutated.copy(bytes, max_size) : size;
}

}  // namespace plateau::core::fuzz
