// The ops that Plateau has, as TensorFlow's messages describe them. An op that it lacks is NOT_FOUND.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plateau::core {

// An OpDef has the arguments and the attributes with their types and defaults, but not the values that those allow.
std::string OpDefOf(std::string_view op);
std::string AllOpsAsOpList();
// For a library of custom ops that are built into Plateau, known by the name of its file: the OpList of their family.
std::optional<std::string> OpListOfLibrary(std::string_view path);
// A KernelList with one kernel for the op, or for each op if `op` is empty.
std::string KernelListOf(std::string_view op);

bool IsStatefulOp(std::string_view op);
// As an OpDef spells it: "int", "list(shape)". An attribute that the op lacks is INVALID_ARGUMENT.
std::string_view AttrTypeInOp(std::string_view op, std::string_view attr);
// The attribute that gives the length of a list of inputs, or NOT_FOUND. It lives as long as the process.
const char* CountAttrOfInput(std::string_view op, int input);

}  // namespace plateau::core
