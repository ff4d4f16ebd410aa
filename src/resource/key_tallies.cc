#include "resource/key_tallies.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace plateau::core {
namespace {

// For an entry's places in the maps.
constexpr size_t kMapBytes = 256;

// "dense_1" is "dense".
std::string_view WithoutNumber(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  return last != std::string_view::npos && name[last] == '_' ? name.substr(0, last) : name;
}

// The parts of a node's name, but for those that only say which calls it was inlined through.
std::vector<std::string_view> Scopes(std::string_view node_name) {
  std::vector<std::string_view> scopes = SplitText(node_name, '/');
  std::erase_if(scopes, [](std::string_view scope) {
    return WithoutNumber(scope).ends_with("PartitionedCall") || scope.starts_with("__inference_");
  });
  return scopes;
}

// "model/city/None_Lookup/LookupTableFindV2" is "model/city". It is empty if the model's author gave no scope.
std::string ScopeOfLookup(std::string_view node_name) {
  const auto is_tensorflows = [](std::string_view scope) {
    return scope.starts_with("LookupTableFind") || scope.ends_with("_Lookup") || scope.ends_with("lookup_table_find");
  };
  std::vector<std::string_view> scopes = Scopes(node_name);
  while (!scopes.empty() && is_tensorflows(WithoutNumber(scopes.back()))) scopes.pop_back();
  return JoinTexts(scopes, "/");
}

// TensorFlow makes up shared names from counters and UUIDs, which differ between exports and tell a reader nothing.
std::string OwnName(const TableId& table) {
  const std::string_view name = table.resource;
  const bool is_made_up = name == table.node || name.starts_with("hash_table_") || WithoutNumber(name) == "table" ||
                          name.find_first_not_of("0123456789") == std::string_view::npos ||
                          name.find("_load_") != std::string_view::npos;
  const std::string own = is_made_up ? JoinTexts(Scopes(table.node), "/") : table.resource;
  return own.empty() ? "table" : own;
}

// Each part of a name is held twice: in the entry, and within the name.
void SetPart(std::string& part, std::string text, Charge& charge) {
  charge.Resize(charge.bytes() + 2 * text.size());
  part = std::move(text);
}

}  // namespace

const std::shared_ptr<KeyTallies::Entry>& KeyTallies::EntryLocked(const TableId& table,
                                                                  const std::shared_ptr<Budget>& budget) {
  if (const auto found = by_resource_.find(table.resource); found != by_resource_.end()) return found->second;
  Charge charge({budget, Use::kTables}, sizeof(Entry) + kMapBytes + table.resource.size());
  auto entry = std::make_shared<Entry>();
  entry->charge = std::move(charge);
  SetPart(entry->own_name, OwnName(table), entry->charge);
  const std::shared_ptr<Entry>& added = by_resource_[table.resource] = std::move(entry);
  by_tally_[&added->tally] = added.get();
  return added;
}

std::shared_ptr<KeyTally> KeyTallies::Of(const TableId& table, const std::shared_ptr<Budget>& budget) {
  const std::lock_guard lock(mutex_);
  const std::shared_ptr<Entry>& entry = EntryLocked(table, budget);
  return {entry, &entry->tally};
}

void KeyTallies::NoteFile(const KeyTally& tally, std::string_view path) {
  const std::lock_guard lock(mutex_);
  const auto found = by_tally_.find(&tally);
  if (found == by_tally_.end()) return;  // The handle came from another session.
  Entry& entry = *found->second;
  if (entry.file.empty()) SetPart(entry.file, std::string(path.substr(path.rfind('/') + 1)), entry.charge);
}

void KeyTallies::NoteLookup(const TableId& table, std::string_view node_name, const std::shared_ptr<Budget>& budget) {
  const std::lock_guard lock(mutex_);
  Entry& entry = *EntryLocked(table, budget);
  entry.has_lookup = true;
  if (entry.scope.empty()) SetPart(entry.scope, ScopeOfLookup(node_name), entry.charge);
}

void KeyTallies::NameLocked() {
  std::map<std::string_view, std::vector<Entry*>> by_best_part;
  for (const auto& [resource, entry] : by_resource_) {
    if (entry->is_named) continue;
    const KeyTally::Counts counts = entry->tally.counts();
    if (!entry->has_lookup && counts.known + counts.unknown == 0) continue;
    const std::string& best = !entry->file.empty()    ? entry->file
                              : !entry->scope.empty() ? entry->scope
                                                      : entry->own_name;
    by_best_part[best].push_back(entry.get());
  }
  for (const auto& [best, entries] : by_best_part) {
    int number = 1;
    for (Entry* entry : entries) {
      std::string wanted(best);
      const std::string& next = entry->file.empty() || entry->scope.empty() ? entry->own_name : entry->scope;
      if ((entries.size() > 1 || by_name_.contains(wanted)) && next != best) wanted += fmt::format(" ({})", next);
      for (std::string name = wanted; !by_name_.try_emplace(name, entry).second;) {
        name = fmt::format("{} #{}", wanted, ++number);
      }
      entry->is_named = true;
    }
  }
}

void KeyTallies::ForEach(Callback<void(const std::string&, const KeyTally&)> visit) {
  const std::lock_guard lock(mutex_);
  NameLocked();
  for (const auto& [name, entry] : by_name_) visit(name, entry->tally);
}

void KeyTallies::Reset() {
  const std::lock_guard lock(mutex_);
  for (const auto& [resource, entry] : by_resource_) entry->tally.Reset();
  NameLocked();
}

}  // namespace plateau::core
