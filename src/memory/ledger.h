// Who holds what, across the process. Safe on any thread.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "memory/budget.h"

namespace plateau::core {

// Of all runs since a model was loaded, without those of the load. The last three times are within 7%.
struct RunStatistics {
  uint64_t runs = 0;  // Those that failed too.
  uint64_t failures = 0;
  uint64_t total_nanos = 0;
  uint64_t median_nanos = 0;
  uint64_t p99_nanos = 0;
  uint64_t longest_nanos = 0;
};

struct LedgerEntry {
  std::string name;
  size_t limit = Budget::kUnlimited;
  size_t bytes = 0;
  size_t peak_bytes = 0;
  std::array<Usage, kUseCount> uses;
  RunStatistics runs;
};

struct Ledger {
  // Its totals include the models'. Its uses are what belongs to no model, such as the caller's inputs.
  LedgerEntry process;
  // Oldest first. A closed model stays as long as the caller holds one of its results.
  std::vector<LedgerEntry> models;

  std::string ToJson() const;
};

Ledger ReadLedger();

// For a message: "weights of 'ranker' 1.2 GiB, workspaces of 'ranker' 300.0 MiB, ...", within `budget`.
std::string DescribeLargestHolders(const Budget& budget);

// A model's budget calls these.
void EnterInLedger(const Budget& budget);
void RemoveFromLedger(const Budget& budget) noexcept;

}  // namespace plateau::core
