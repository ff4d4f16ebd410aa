#include "tests/fuzz/target.h"

#include <cstdlib>
#include <stdexcept>

#include "format/text_format.h"
#include "tests/fuzz/message.h"

namespace plateau::core::fuzz {

std::map<std::string_view, Target>& Targets() {
  static std::map<std::string_view, Target> targets;
  return targets;
}

bool Register(std::string_view name, const Target& target) { return Targets().emplace(name, target).second; }

bool Run(const Target& target, std::string_view input) {
  unsetenv("PLATEAU_FILE_ROOTS");  // So that no graph may write anywhere.
  const Account account{Budget::ForModel("fuzz", kMemoryLimit), Use::kGraph};
  const bool accepted = Attempt([&] {
    if (target.message.empty() || !LooksLikeText(input)) return target.run(input, account);
    target.run(FromText(target.message, input), account);
  });
  if (const size_t bytes = account.budget->used(); bytes != 0) {
    throw std::logic_error(fmt::format("{} bytes are still charged", bytes));
  }
  return accepted;
}

bool Attempt(Callback<void()> action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace plateau::core::fuzz
