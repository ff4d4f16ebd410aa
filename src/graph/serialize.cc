// From a Graph back to a GraphDef. Attributes are copied as they were imported.
#include "format/proto_writer.h"
#include "graph/attr_proto.h"
#include "graph/graph_store.h"
#include "graph/import.h"
#include "graph/node_def.h"

namespace plateau::core {

std::string SerializeNodeDef(const Graph& graph, int32_t id) {
  const Node& node = graph.node(id);
  ProtoWriter proto;
  proto.Bytes(kNodeName, node.name).Bytes(kNodeOp, node.op);
  for (const Edge& edge : node.inputs) {
    proto.Bytes(kNodeInput, edge.output == 0 ? graph.node(edge.node).name : graph.TensorName({edge.node, edge.output}));
  }
  for (const int32_t control : node.control_inputs) proto.Bytes(kNodeInput, "^" + graph.node(control).name);

  for (ProtoReader field(node.proto); field.Next();) {
    // An import may have given these two a prefix.
    const std::string_view key = field.number() == kNodeAttr ? MapEntry(field.Bytes()).key : "";
    if (key == "frame_name" || key == "_class") {
      proto.Entry(kNodeAttr, key, EncodeAttrValue(*node.attrs.Find(key)));
    } else if (field.number() > kNodeInput) {
      proto.Raw(field.raw());
    }
  }
  return proto.Take();
}

std::string SerializeGraphDef(const Graph& graph) {
  ProtoWriter proto, library;
  for (int32_t id = 0; id < graph.size(); ++id) proto.Bytes(kGraphNode, SerializeNodeDef(graph, id));
  for (size_t i = 0; i < graph.function_count(); ++i) library.Bytes(kLibraryFunction, graph.function(i).proto);
  if (!library.bytes().empty()) proto.Bytes(kGraphLibrary, library.bytes());
  proto.Bytes(kGraphVersions, ProtoWriter().Int(kVersionProducer, graph.producer_version()).bytes());
  graph.EvictBytes();
  return proto.Take();
}

}  // namespace plateau::core
