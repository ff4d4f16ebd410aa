#include "cli/scoring/unknown_keys.h"

#include <algorithm>

#include "base/text.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "io/text.h"

namespace plateau::core {

void ReportUnknownKeys(const Model& model) {
  for (TableStatistics& table : model.session().ReadTableStatistics()) {
    if (table.unknown_keys == 0) continue;
    std::vector<std::string>& keys = table.unknown_sample;
    std::ranges::transform(keys, keys.begin(), Excerpt);
    Note(fmt::format("the table '{}' did not know {} of {}{} {}", Visible(table.name),
                     CountToString(static_cast<double>(table.unknown_keys)), CountOf(table.keys_looked_up, "key"),
                     table.unknown_keys > std::ssize(keys) ? ", such as" : ":", JoinTexts(keys, ", ")));
  }
}

}  // namespace plateau::core
