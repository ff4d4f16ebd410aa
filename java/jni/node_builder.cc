// What dev.plateau.NodeBuilder adds to a graph, and the ops that it may use.
#include "session/node_builder.h"

#include <bit>

#include "java/jni/graph.h"
#include "java/jni/tensors.h"
#include "session/op_catalog.h"

namespace plateau::jni {
namespace {

// In the order of NodeBuilder.Kind.
enum class Kind : uint8_t { kInt, kFloat, kBool, kType, kShape };

struct JavaNodeBuilder : Owned {
  explicit JavaNodeBuilder(NodeBuilder made) : builder(std::move(made)) {}

  NodeBuilder builder;
};

NodeBuilder& BuilderAt(jlong address) { return At<JavaNodeBuilder>(address).builder; }

template <class T>
AttrValue OneOrAll(std::vector<T> items, bool is_list) {
  if (!is_list) return T(items.at(0));
  if (items.empty()) return EmptyListAttr{};
  return items;
}

template <class T>
std::vector<T> Convert(std::span<const int64_t> numbers, T (*convert)(int64_t)) {
  std::vector<T> items;
  for (const int64_t number : numbers) items.push_back(convert(number));
  return items;
}

// Each shape is encoded as its rank, which is -1 if unknown, followed by its dimensions.
std::vector<PartialShape> ToShapes(std::span<const int64_t> numbers) {
  std::vector<PartialShape> shapes;
  while (!numbers.empty()) {
    const int64_t rank = numbers[0];
    shapes.push_back(rank < 0 ? PartialShape() : PartialShape(numbers.subspan(1, rank)));
    numbers = numbers.subspan(1 + shapes.back().dims().size());
  }
  return shapes;
}

AttrValue ToAttribute(Kind kind, std::vector<int64_t> numbers, bool is_list) {
  switch (kind) {
    case Kind::kInt:
      return OneOrAll(std::move(numbers), is_list);
    case Kind::kFloat:
      return OneOrAll(Convert<float>(numbers, [](int64_t bits) { return std::bit_cast<float>(int32_t(bits)); }),
                      is_list);
    case Kind::kBool:
      return OneOrAll(Convert<bool>(numbers, [](int64_t flag) { return flag != 0; }), is_list);
    case Kind::kType:
      return OneOrAll(Convert<DType>(numbers, [](int64_t type) { return static_cast<DType>(type); }), is_list);
    case Kind::kShape:
      return OneOrAll(ToShapes(numbers), is_list);
  }
  throw InvalidArgument("no attribute is of the kind {}", static_cast<int>(kind));
}

}  // namespace

PLATEAU_JNI(jbyteArray, allOps) {
  return Guard(env, [&] { return NewBytes(env, AllOpsAsOpList()); });
}

PLATEAU_JNI(jbyteArray, opsOfLibrary, jbyteArray path) {
  return Guard(env, [&] {
    const std::optional<std::string> ops = OpListOfLibrary(ReadBytes(env, path));
    return ops ? NewBytes(env, *ops) : nullptr;
  });
}

PLATEAU_JNI(jlong, newNodeBuilder, jlong graph, jbyteArray op, jbyteArray name) {
  return Guard(env, [&] {
    return GiveToJava(std::make_unique<JavaNodeBuilder>(
        NodeBuilder(At<JavaGraph>(graph).shared, ReadBytes(env, op), ReadBytes(env, name))));
  });
}

PLATEAU_JNI(void, addInputs, jlong builder, jintArray tensors) {
  Guard(env, [&] { BuilderAt(builder).AddInputList(ReadEndpoints(env, tensors)); });
}

PLATEAU_JNI(void, addControlInput, jlong builder, jint node) {
  Guard(env, [&] { BuilderAt(builder).AddControlInput(node); });
}

PLATEAU_JNI(void, setDevice, jlong builder, jbyteArray device) {
  Guard(env, [&] { BuilderAt(builder).SetDevice(ReadBytes(env, device)); });
}

PLATEAU_JNI(void, setNumbers, jlong builder, jbyteArray name, jboolean is_list, jint kind, jlongArray numbers) {
  Guard(env, [&] {
    BuilderAt(builder).SetAttr(ReadBytes(env, name),
                               ToAttribute(static_cast<Kind>(kind), ReadLongs(env, numbers), is_list));
  });
}

PLATEAU_JNI(void, setTexts, jlong builder, jbyteArray name, jboolean is_list, jobjectArray texts) {
  Guard(env, [&] { BuilderAt(builder).SetAttr(ReadBytes(env, name), OneOrAll(ReadTexts(env, texts), is_list)); });
}

PLATEAU_JNI(void, setTensors, jlong builder, jbyteArray name, jboolean is_list, jlongArray layout,
            jobjectArray arrays) {
  Guard(env, [&] {
    const Feeds given(env, layout, arrays);
    std::vector<TensorAttr> tensors;
    for (const Tensor* tensor : given.values()) tensors.push_back(std::get<TensorAttr>(TensorAttribute(*tensor)));
    BuilderAt(builder).SetAttr(ReadBytes(env, name), OneOrAll(std::move(tensors), is_list));
  });
}

PLATEAU_JNI(jint, finishNode, jlong builder) {
  return Guard(env, [&] { return BuilderAt(builder).Finish(); });
}

}  // namespace plateau::jni
