// Protobuf messages as trees that can be changed: TensorFlow's, and "Calls", which is the input of the graph target.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/text_schema.h"

namespace plateau::core::fuzz {

// A graph, the files that it may read, and the runs to make in one session.
enum CallsField : uint32_t { kCallsGraph = 1, kCallsRun = 2, kCallsFile = 3, kCallsOptimize = 4 };
enum RunField : uint32_t { kRunFeed = 1, kRunFetch = 2, kRunTarget = 3 };

// One value of a field. A whole message is a field without a name.
struct Tree {
  // Keeps what it can of damaged bytes, and drops the fields that the schema lacks.
  static Tree Parse(std::string_view message, std::string_view bytes);

  bool Is(std::string_view name) const { return schema.name == name; }
  bool Holds(std::string_view message) const { return schema.message == message; }
  // The first field of this name, which is added if there is none.
  Tree& operator[](std::string_view name);
  Tree& Add(std::string_view name);
  void Remove(std::string_view name);

  std::string Serialize() const;
  std::string ToText(int indent = 0) const;

  FieldSchema schema;
  int64_t integer = 0;  // Also for a bool or an enum.
  double real = 0;
  std::string bytes;
  std::vector<Tree> fields;
};

const MessageSchema& SchemaOf(std::string_view message);
std::string FromText(std::string_view message, std::string_view text);

}  // namespace plateau::core::fuzz
