#pragma once

#include <optional>
#include <string_view>

namespace plateau::core::stablehlo {

// The attributes of a VHLO op such as "gather_v2", with spaces between them, in the order in which bytecode lists their
// values. Nothing for a later version than is known here, which may mean something else.
std::optional<std::string_view> AttributesOfVersion(std::string_view versioned_name);

}  // namespace plateau::core::stablehlo
