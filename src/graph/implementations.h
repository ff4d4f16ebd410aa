#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace plateau::core {

// The functions that declare, with `api_implements`, that they do the same job on different devices. It keeps views of
// the FunctionDefs, and reads no function's body.
class Implementations {
 public:
  // Returns about how many bytes it now holds for the function.
  size_t Add(std::string_view name, std::string_view function_def);

  // The twin of the function that prefers the CPU, or else `name` itself.
  std::string_view ForCpu(std::string_view name) const;

 private:
  // A function that is differentiated has a forward and a backward form. Each is swapped only for one of its own role.
  enum class Role { kPlain, kForward, kBackward };
  using Key = std::pair<std::string_view, Role>;

  struct Interface {
    std::string dtypes;  // Of the arguments and results that all twins must share.
    bool is_consistent = true;
    std::string_view for_cpu;
  };

  std::map<Key, Interface> interfaces_;
  std::map<std::string_view, Key> replaceable_;  // By the name of the function.
};

}  // namespace plateau::core
