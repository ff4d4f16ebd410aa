#include "graph/device.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace plateau::core {

void RequireLocalDevice(std::string_view device) {
  constexpr std::string_view kThisProcess[] = {"job:localhost", "job:*", "replica:0", "replica:*", "task:0", "task:*"};
  for (const std::string_view part : SplitText(device, '/')) {
    if (part.empty() || std::ranges::count(kThisProcess, part) > 0) continue;
    const std::string_view key = part.substr(0, part.find(':'));
    if (key == part) throw InvalidArgument("'{}' is not the name of a device, such as '/device:CPU:0'", device);
    if (key == "job" || key == "replica" || key == "task")
      throw InvalidArgument("the device '{}' is in another process, and Plateau runs only in its own", device);
  }
}

}  // namespace plateau::core
