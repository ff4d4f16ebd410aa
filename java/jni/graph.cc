#include "java/jni/graph.h"

#include "session/node_view.h"

namespace plateau::jni {
namespace {

SharedGraph& GraphAt(jlong address) { return *At<JavaGraph>(address).shared; }

}  // namespace

std::vector<Endpoint> ReadEndpoints(JNIEnv* env, jintArray array) {
  const std::vector<int32_t> pairs = ReadInts(env, array);
  std::vector<Endpoint> endpoints(pairs.size() / 2);
  for (size_t i = 0; i < endpoints.size(); ++i) endpoints[i] = {pairs[2 * i], pairs[2 * i + 1]};
  return endpoints;
}

void Describe(const PartialShape& shape, Reply& reply) {
  reply.Number(shape.rank());
  for (const int64_t dim : shape.dims()) reply.Number(dim);
}

PLATEAU_JNI(jlong, newGraph) {
  return Guard(env, [] { return GiveToJava(std::make_unique<JavaGraph>(std::make_shared<SharedGraph>())); });
}

PLATEAU_JNI(void, importGraphDef, jlong graph, jbyteArray graph_def, jbyteArray prefix) {
  Guard(env, [&] {
    jsize offset = 0;
    const auto read = [&](char* piece, size_t size) {
      env->GetByteArrayRegion(graph_def, offset, static_cast<jsize>(size), reinterpret_cast<jbyte*>(piece));
      offset += static_cast<jsize>(size);
    };
    GraphAt(graph).Import(env->GetArrayLength(graph_def), read, {{.prefix = ReadBytes(env, prefix)}});
  });
}

PLATEAU_JNI(jbyteArray, toGraphDef, jlong graph) {
  return Guard(env, [&] { return NewBytes(env, GraphAt(graph).ToGraphDef()); });
}

PLATEAU_JNI(jlong, graphBytes, jlong graph) {
  return Guard(env, [&] { return static_cast<jlong>(GraphAt(graph).budget()->used()); });
}

PLATEAU_JNI(jint, nodeCount, jlong graph) { return GraphAt(graph).size(); }

PLATEAU_JNI(jint, findNode, jlong graph, jbyteArray name) {
  return Guard(env, [&] { return GraphAt(graph).FindNode(ReadBytes(env, name)).value_or(-1); });
}

PLATEAU_JNI(jbyteArray, describeNode, jlong graph, jint id) {
  return Guard(env, [&] {
    const NodeView view(GraphAt(graph), id);
    const std::vector<NodeView::Port> outputs = view.Outputs();
    Reply reply;
    reply.Text(view.node().name).Text(view.node().op).Number(std::ssize(outputs));
    for (int32_t i = 0; i < std::ssize(outputs); ++i) {
      reply.Number(static_cast<int>(outputs[i].dtype));
      Describe(view.OutputShape(i), reply);
    }
    return reply.Finish(env);
  });
}

PLATEAU_JNI(jint, listLength, jlong graph, jint id, jbyteArray argument, jboolean is_input) {
  return Guard(env, [&] {
    const NodeView view(GraphAt(graph), id);
    const std::string name = ReadBytes(env, argument);
    return is_input ? view.InputListLength(name) : view.OutputListLength(name);
  });
}

}  // namespace plateau::jni
