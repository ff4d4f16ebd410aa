// The tallies of one session's tables, and the names that they are reported under. Safe on any thread.
//
// A table is identified by the resource name of the node that opens it. So a tally outlives a table that is destroyed
// and made again, and all anonymous tables of one node share one: there are never more tallies than nodes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/callback.h"
#include "resource/key_tally.h"

namespace plateau::core {

// What the graph calls a table.
struct TableId {
  std::string resource;
  std::string node;  // The one that opens it.
};

class KeyTallies {
 public:
  // A new tally is charged to the budget's Use::kTables.
  std::shared_ptr<KeyTally> Of(const TableId& table, const std::shared_ptr<Budget>& budget);

  // These say what to name a table after: the first file that fills it, or else the scope of the first node that is
  // known to look in it.
  void NoteFile(const KeyTally& tally, std::string_view path);
  void NoteLookup(const TableId& table, std::string_view node_name, const std::shared_ptr<Budget>& budget);

  // Visits the tables that were given to NoteLookup or have counted a key, in the order of their names. A table gets
  // its name when it is first visited, and keeps it.
  void ForEach(Callback<void(const std::string& name, const KeyTally& tally)> visit);
  // Empties the tallies, and names the tables that were given to NoteLookup.
  void Reset();

 private:
  struct Entry {
    KeyTally tally;
    Charge charge;
    std::string own_name;
    std::string file;
    std::string scope;
    bool has_lookup = false;
    bool is_named = false;
  };

  const std::shared_ptr<Entry>& EntryLocked(const TableId& table, const std::shared_ptr<Budget>& budget);
  void NameLocked();

  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>, std::less<>> by_resource_;
  std::map<const KeyTally*, Entry*> by_tally_;
  std::map<std::string, const Entry*> by_name_;
};

}  // namespace plateau::core
