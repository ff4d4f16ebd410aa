#include "compile/function_writer.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "compile/node_facts.h"
#include "format/hashes.h"
#include "graph/attr_proto.h"
#include "graph/node_def.h"
#include "ops/attr_types.h"

namespace plateau::core {
namespace {

// Arguments and results have names of small letters, digits and underscores, which start with a letter.
std::string AsArgumentName(std::string_view node_name) {
  std::string name;
  for (const unsigned char letter : node_name) {
    if (!name.empty() || std::isalpha(letter) != 0)
      name += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '_';
  }
  return name.empty() ? "unknown" : name;
}

class FunctionWriter {
 public:
  FunctionWriter(const Graph& graph, const FunctionRequest& request) : graph_(graph), request_(request) {}

  StoredFunction Write(const Account& account) {
    // In this order, so that the names which the host chose stay as they are.
    const std::vector<std::string> result_names = NameResults();
    for (const Endpoint argument : request_.arguments) AddArgument(argument);
    NameBody();

    for (const auto& [id, name] : body_) WriteNode(graph_.node(id), name);
    for (size_t i = 0; i < result_names.size(); ++i) {
      Declare(kOpOutput, result_names[i], request_.results[i]);
      rest_.Entry(kFunctionReturn, result_names[i], Refer(request_.results[i]));
    }
    for (const auto& [name, type] : placeholders_)
      signature_.Bytes(kOpAttr, ProtoWriter().Bytes(kAttrDefName, name).Bytes(kAttrDefType, type).bytes());
    if (!request_.description.empty()) signature_.Bytes(kOpDescription, request_.description);
    if (is_stateful_) signature_.Int(kOpIsStateful, 1);
    WriteControlResults();

    std::string name = request_.name;
    if (request_.appends_hash)
      name += fmt::format("_{:x}", FingerprintPair(Fingerprint64(signature_.bytes()), Fingerprint64(rest_.bytes())));
    ProtoWriter proto;
    proto.Bytes(kFunctionSignature, ProtoWriter().Bytes(kOpName, name).Raw(signature_.bytes()).bytes());
    const std::shared_ptr<const Blob> blob = Blob::Copy(account, proto.Raw(rest_.Take()).bytes());
    return {blob, blob->bytes(), is_built_};
  }

 private:
  std::string Unique(const std::string& wanted) {
    std::string name = wanted;
    while (!taken_.insert(name).second) name = fmt::format("{}_{}", wanted, next_suffixes_[wanted]++);
    return name;
  }

  std::vector<std::string> NameResults() {
    std::vector<std::string> names = request_.result_names;
    for (const std::string& name : names) {
      if (name.empty() || !taken_.insert(name).second)
        throw InvalidArgument("each result needs a name of its own, and '{}' is not", name);
    }
    for (size_t i = names.size(); i < request_.results.size(); ++i)
      names.push_back(Unique(AsArgumentName(graph_.node(request_.results[i].node).name)));
    return names;
  }

  void Declare(OpDefField side, const std::string& name, Endpoint tensor) {
    const PortType type = TypeOf(graph_, tensor);
    if (type.dtype == DType::kInvalid) throw Unimplemented("the dtype of '{}' is not known", graph_.TensorName(tensor));
    if (type.is_ref)
      throw InvalidArgument("'{}' is a variable's reference, which a function cannot take or give",
                            graph_.TensorName(tensor));
    signature_.Bytes(side, ProtoWriter().Bytes(kArgName, name).Int(kArgType, static_cast<int>(type.dtype)).bytes());
  }

  void AddArgument(Endpoint tensor) {
    const auto [entry, is_new] = arguments_.emplace(tensor, Unique(AsArgumentName(graph_.node(tensor.node).name)));
    if (!is_new) throw InvalidArgument("'{}' is given twice as an argument", graph_.TensorName(tensor));
    Declare(kOpInput, entry->second, tensor);
  }

  // The argument that is an output of this node, or null.
  const std::string* ArgumentFrom(int32_t id) const {
    const auto found = arguments_.lower_bound({id, 0});
    return found != arguments_.end() && found->first.node == id ? &found->second : nullptr;
  }

  void NameBody() {
    if (request_.body) {
      for (const int32_t id : *request_.body) body_[id];
    } else {
      for (int32_t id = 0; id < graph_.size(); ++id) {
        if (ArgumentFrom(id) == nullptr) body_[id];
      }
    }
    for (auto& [id, name] : body_) name = Unique(graph_.node(id).name);
  }

  const std::string& NameInBody(int32_t id) const {
    const auto found = body_.find(id);
    if (found == body_.end())
      throw InvalidArgument("the function needs '{}', which is neither in its body nor an argument",
                            graph_.node(id).name);
    return found->second;
  }

  // A body addresses an output by the name of its list, and its place there.
  std::string Refer(Endpoint tensor) const {
    if (const auto argument = arguments_.find(tensor); argument != arguments_.end()) return argument->second;
    const std::string& name = NameInBody(tensor.node);
    const Node& node = graph_.node(tensor.node);
    if (const Op* op = FindOp(node.op)) {
      for (const OpSignature::Argument& output : op->parsed.outputs()) {
        const OpSignature::Range range = op->parsed.OutputRange(output.name, node.attrs);
        if (tensor.output < range.first + range.count)
          return fmt::format("{}:{}:{}", name, output.name, tensor.output - range.first);
      }
    } else if (graph_.HasFunction(node.op)) {
      const std::vector<FunctionDef::Argument> results = graph_.ParseFunction(node.op).results;
      if (tensor.output < std::ssize(results)) return fmt::format("{}:{}:0", name, results[tensor.output].name);
    } else {
      throw Unimplemented("node '{}': the op {} is not supported", node.name, node.op);
    }
    throw InvalidArgument("node '{}' has no output {}", node.name, tensor.output);
  }

  void WriteNode(const Node& node, const std::string& name) {
    ProtoWriter proto;
    proto.Bytes(kNodeName, name).Bytes(kNodeOp, node.op);
    for (const Edge& edge : node.inputs) proto.Bytes(kNodeInput, Refer({edge.node, edge.output}));
    for (const int32_t control : node.control_inputs) {
      const std::string* argument = body_.contains(control) ? nullptr : ArgumentFrom(control);
      proto.Bytes(kNodeInput, "^" + (argument != nullptr ? *argument : NameInBody(control)));
    }
    for (ProtoReader field(node.proto); field.Next();) {
      if (field.number() > kNodeInput) proto.Raw(field.raw());
    }
    rest_.Bytes(kFunctionNode, proto.bytes());

    const Op* op = FindOp(node.op);
    is_stateful_ |= op == nullptr || IsStatefulInTensorFlow(*op);
    is_built_ &= node.is_built;
    for (const auto& [attr, value] : node.attrs.entries()) {
      if (const auto* placeholder = std::get_if<PlaceholderAttr>(&value); placeholder != nullptr && op != nullptr)
        placeholders_.emplace(placeholder->name, AttrTypeOf(*op, attr));
    }
  }

  void WriteControlResults() {
    for (size_t i = 0; i < request_.control_results.size(); ++i) {
      const std::string& node = NameInBody(request_.control_results[i]);
      const std::string& name = request_.control_result_names.empty() ? node : request_.control_result_names[i];
      signature_.Bytes(kOpControlOutput, name);
      rest_.Entry(kFunctionControlReturn, name, node);
    }
  }

  const Graph& graph_;
  const FunctionRequest& request_;
  std::set<std::string> taken_;
  std::map<std::string, int> next_suffixes_;
  std::map<Endpoint, std::string> arguments_;
  std::map<int32_t, std::string> body_;
  std::map<std::string, std::string_view> placeholders_;  // With their types.
  bool is_stateful_ = false;
  bool is_built_ = true;
  ProtoWriter signature_;  // Without the name.
  ProtoWriter rest_;
};

}  // namespace

StoredFunction WriteFunction(const Graph& graph, const FunctionRequest& request, const Account& account) {
  try {
    if (request.name.empty()) throw InvalidArgument("a function needs a name");
    return FunctionWriter(graph, request).Write(account);
  } catch (Error& error) {
    error.Prepend(fmt::format("function '{}'", request.name));
    throw;
  }
}

}  // namespace plateau::core
