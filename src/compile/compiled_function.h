#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/mutex.h"
#include "exec/program.h"
#include "ops/function.h"

namespace plateau::core {

// With `takes_dead`, arguments and results may be without a value, as those of a lifted loop's body are.
std::shared_ptr<const Function> MakeFunction(std::string name, Program program, const std::shared_ptr<Budget>& budget,
                                             bool takes_dead);

// Lets everything in a session that uses a function share one compilation of it. It owns none. Safe on any thread.
class FunctionCache {
 public:
  struct Found {
    std::shared_ptr<const Function> function;  // Null when there is none.
    int height = 0;                            // How deep programs nest in it, its own included.
  };

  Found Find(const std::string& key);
  void Insert(const std::string& key, const std::shared_ptr<const Function>& function, int height);
  // For when a name may come to mean another function.
  void Clear();

 private:
  struct Entry {
    std::weak_ptr<const Function> function;
    int height = 0;
  };

  Mutex mutex_;
  std::map<std::string, Entry> functions_;
  size_t next_sweep_ = 0;
};

}  // namespace plateau::core
