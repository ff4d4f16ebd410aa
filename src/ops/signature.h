// The parsed form of OpDef::signature.
#pragma once

#include <string_view>
#include <vector>

#include "graph/attr.h"

namespace plateau::core {

// The type of one input or output of a node.
struct PortType {
  DType dtype = DType::kInvalid;
  bool is_ref = false;

  bool operator==(const PortType&) const = default;
};

class OpSignature {
 public:
  struct Argument {
    std::string_view name;
    DType dtype = DType::kInvalid;  // Or else `type_attr` gives it.
    std::string_view type_attr;
    std::string_view count_attr;
    bool is_ref = false;
  };

  // `text` must outlive the signature.
  explicit OpSignature(std::string_view text);

  // These take a node's attributes, and throw INVALID_ARGUMENT when one that they need is missing or absurd.
  std::vector<PortType> InputTypes(const AttrMap& attrs) const { return Expand(inputs_, attrs); }
  std::vector<PortType> OutputTypes(const AttrMap& attrs) const { return Expand(outputs_, attrs); }

  struct Range {
    int first = 0;
    int count = 0;
  };
  // The inputs or outputs that make up the argument of this name.
  Range InputRange(std::string_view name, const AttrMap& attrs) const { return Locate(inputs_, name, attrs); }
  Range OutputRange(std::string_view name, const AttrMap& attrs) const { return Locate(outputs_, name, attrs); }

  const std::vector<Argument>& inputs() const { return inputs_; }
  const std::vector<Argument>& outputs() const { return outputs_; }
  // Those that the arguments mention too, each once.
  const std::vector<std::string_view>& attr_names() const { return attr_names_; }
  bool Declares(std::string_view attr) const;
  // The node's value of an attribute, or else the default, or else null.
  const AttrValue* Find(std::string_view attr, const AttrMap& attrs) const;
  const AttrMap& defaults() const { return defaults_; }

 private:
  void Declare(std::string_view attr);
  std::vector<Argument> ParseArguments(std::string_view text);
  void Append(const Argument& argument, const AttrMap& attrs, std::vector<PortType>& types) const;
  std::vector<PortType> Expand(const std::vector<Argument>& arguments, const AttrMap& attrs) const;
  Range Locate(const std::vector<Argument>& arguments, std::string_view name, const AttrMap& attrs) const;

  std::vector<std::string_view> attr_names_;
  std::vector<Argument> inputs_;
  std::vector<Argument> outputs_;
  AttrMap defaults_;
};

}  // namespace plateau::core
