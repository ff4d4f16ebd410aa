#include "memory/ledger.h"

#include <rapidjson/writer.h>

#include <algorithm>

#include "base/error.h"
#include "base/mutex.h"
#include "base/text.h"
#include "memory/byte_size.h"
#include "memory/run_tally.h"
#include "memory/spare_inputs.h"
#include "memory/spare_mappings.h"

namespace plateau::core {
namespace {

struct ModelBudgets {
  // Never destroyed, since the host may close a model during its own exit.
  static ModelBudgets& Get() {
    static auto* const models = new ModelBudgets();
    return *models;
  }

  Mutex mutex;
  std::vector<const Budget*> budgets;
};

LedgerEntry ReadEntry(const Budget& budget) {
  LedgerEntry entry{budget.name(), budget.limit(), budget.used(), budget.peak()};
  for (int use = 0; use < kUseCount; ++use) entry.uses[use] = budget.usage(static_cast<Use>(use));
  entry.runs = budget.runs().Read();
  return entry;
}

std::string JsonString(const std::string& text) {
  // RapidJSON's own buffer does not check its allocations.
  struct Stream {
    using Ch [[maybe_unused]] = char;
    void Put(char letter) { json += letter; }
    void Flush() {}
    std::string json;
  } stream;
  rapidjson::Writer<Stream>(stream).String(text.c_str(), static_cast<rapidjson::SizeType>(text.size()));
  return stream.json;
}

std::string JsonFields(const LedgerEntry& entry) {
  std::vector<std::string> kinds;
  for (int use = 0; use < kUseCount; ++use) {
    const Usage& usage = entry.uses[use];
    kinds.push_back(fmt::format(R"("{}":{{"bytes":{},"peak_bytes":{},"count":{},"peak_count":{}}})",
                                UseName(static_cast<Use>(use)), usage.bytes, usage.peak_bytes, usage.count,
                                usage.peak_count));
  }
  return fmt::format(R"("bytes":{},"peak_bytes":{},"limit":{},"kinds":{{{}}})", entry.bytes, entry.peak_bytes,
                     entry.limit == Budget::kUnlimited ? "null" : std::to_string(entry.limit), JoinTexts(kinds, ","));
}

}  // namespace

std::string Ledger::ToJson() const {
  std::vector<std::string> entries;
  entries.reserve(models.size());
  for (const LedgerEntry& model : models)
    entries.push_back(fmt::format(R"({{"name":{},{}}})", JsonString(model.name), JsonFields(model)));
  return fmt::format(R"({{{},"models":[{}]}})", JsonFields(process), JoinTexts(entries, ","));
}

Ledger ReadLedger() {
  DropSpareInputs();
  DropSpareMappings();
  Ledger ledger{ReadEntry(*Budget::Process())};
  ModelBudgets& models = ModelBudgets::Get();
  const std::lock_guard lock(models.mutex);
  for (const Budget* budget : models.budgets) ledger.models.push_back(ReadEntry(*budget));
  return ledger;
}

std::string DescribeLargestHolders(const Budget& budget) {
  constexpr size_t kShown = 3;
  std::vector<std::pair<size_t, std::string>> holders;
  const auto add = [&](const LedgerEntry& entry, std::string_view owner) {
    for (int use = 0; use < kUseCount; ++use) {
      const size_t bytes = entry.uses[use].bytes;
      if (bytes > 0)
        holders.emplace_back(bytes,
                             fmt::format("{}{} {}", UseName(static_cast<Use>(use)), owner, BytesToString(bytes)));
    }
  };
  add(ReadEntry(budget), "");
  if (&budget == Budget::Process().get()) {
    for (const LedgerEntry& model : ReadLedger().models) add(model, fmt::format(" of '{}'", model.name));
  }
  std::ranges::sort(holders, std::greater());
  std::vector<std::string> shown;
  for (size_t i = 0; i < std::min(kShown, holders.size()); ++i) shown.push_back(holders[i].second);
  return shown.empty() ? "none" : JoinTexts(shown, ", ");
}

void EnterInLedger(const Budget& budget) {
  ModelBudgets& models = ModelBudgets::Get();
  const std::lock_guard lock(models.mutex);
  models.budgets.push_back(&budget);
}

void RemoveFromLedger(const Budget& budget) noexcept {
  ModelBudgets& models = ModelBudgets::Get();
  const std::lock_guard lock(models.mutex);
  std::erase(models.budgets, &budget);
}

}  // namespace plateau::core
