// The pages of large blocks that requests have finished with, kept for the next request.
//
// An input or a result belongs to the caller, so no workspace can reuse it, and having the kernel supply its pages anew
// takes longer than most ops. Spare mappings are charged to the process's workspaces, and go at the janitor's second
// sweep. All of this is safe on any thread.
#pragma once

#include <cstddef>

#include "memory/budget.h"

namespace plateau::core {

// What AllocateRaw gave for `charge.bytes()`.
struct ChargedMemory {
  void* data = nullptr;
  Charge charge;
};

// Whether an allocation of this size and use can be, and can become, a spare mapping.
bool SuitsSpareMappings(Use use, size_t bytes);

// A mapping of at least `bytes`, and of not much more, charged to `account`. Without one, `data` is null.
ChargedMemory TakeSpareMapping(const Account& account, size_t bytes) noexcept;
// Keeps the mapping if there is room for it, and otherwise frees it.
void KeepSpareMapping(ChargedMemory mapping) noexcept;

// Frees those that were there at the last sweep. Returns whether any are left.
bool SweepSpareMappings() noexcept;
void DropSpareMappings() noexcept;

}  // namespace plateau::core
