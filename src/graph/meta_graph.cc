#include "graph/meta_graph.h"

#include <algorithm>
#include <map>
#include <set>

#include "format/proto_reader.h"
#include "format/proto_writer.h"
#include "format/tensor_proto.h"

namespace plateau::core {
namespace {

enum MetaGraphField : uint32_t { kInfo = 1, kGraph, kSaver, kCollection, kSignature, kAsset, kObjectGraph };
enum InfoField : uint32_t { kTag = 4, kTensorFlowVersion = 5 };
enum SaverField : uint32_t { kFilenameTensor = 1, kRestoreOp = 3 };
enum CollectionField : uint32_t { kNodeList = 1, kAnyList = 5, kListedValue = 1, kAnyValue = 2 };
enum SignatureField : uint32_t { kInputs = 1, kOutputs = 2, kMethod = 3, kDefaults = 4 };
enum TensorInfoField : uint32_t { kName = 1, kDType = 2, kShape = 3, kSparse = 4, kComposite = 5 };
enum SparseField : uint32_t { kValues = 1, kIndices = 2, kDenseShape = 3 };
enum CompositeField : uint32_t { kComponent = 2 };
enum AssetField : uint32_t { kAssetTensor = 1, kAssetFilename = 2 };

using ProtoMap = std::map<std::string_view, std::string_view>;

ProtoMap ReadMap(std::string_view message, uint32_t number) {
  ProtoMap map;
  for (ProtoReader field(message); field.Next(number);) {
    const MapEntry entry(field.Bytes());
    map[entry.key] = entry.value;
  }
  return map;
}

void AddSpecs(const std::string& key, std::string_view info, int depth, std::vector<TensorSpec>& specs) {
  CheckNesting(depth);
  const DType dtype = DTypeFromProto(FindInt(info, kDType));
  const PartialShape shape =
      ProtoReader(info).Next(kShape) ? DecodePartialShape(FindBytes(info, kShape)) : PartialShape();
  if (const std::string_view sparse = FindBytes(info, kSparse); !sparse.empty()) {
    const auto add = [&](const char* part, uint32_t number, DType type, std::initializer_list<int64_t> dims) {
      specs.push_back({key + part, std::string(FindBytes(sparse, number)), type, PartialShape(std::span(dims)),
                       /*has_rows=*/false});
    };
    add("/indices", kIndices, DType::kInt64, {PartialShape::kUnknownDim, shape.rank()});
    add("/values", kValues, dtype, {PartialShape::kUnknownDim});
    add("/dense_shape", kDenseShape, DType::kInt64, {shape.rank()});
  } else if (const std::string_view composite = FindBytes(info, kComposite); !composite.empty()) {
    int index = 0;
    for (ProtoReader field(composite); field.Next(kComponent);) {
      AddSpecs(fmt::format("{}/{}", key, index++), field.Bytes(), depth + 1, specs);
    }
  } else {
    specs.push_back({key, std::string(FindBytes(info, kName)), dtype, shape, /*has_rows=*/depth == 0});
  }
}

SignatureDef ParseSignature(std::string_view key, std::string_view proto) {
  SignatureDef signature{std::string(key), std::string(FindBytes(proto, kMethod))};
  for (const auto& [name, info] : ReadMap(proto, kInputs)) AddSpecs(std::string(name), info, 0, signature.inputs);
  for (const auto& [name, info] : ReadMap(proto, kOutputs)) AddSpecs(std::string(name), info, 0, signature.outputs);
  const ProtoMap defaults = ReadMap(proto, kDefaults);
  for (TensorSpec& input : signature.inputs) {
    if (const auto found = defaults.find(input.key); found != defaults.end()) input.default_proto = found->second;
  }
  return signature;
}

AssetFile ParseAsset(std::string_view proto) {
  return {std::string(FindBytes(FindBytes(proto, kAssetTensor), kName)), std::string(FindBytes(proto, kAssetFilename))};
}

std::vector<AssetFile> ParseAssets(std::string_view proto, const ProtoMap& collections) {
  std::vector<AssetFile> assets;
  for (ProtoReader field(proto); field.Next(kAsset);) assets.push_back(ParseAsset(field.Bytes()));
  const auto collection = collections.find("saved_model_assets");
  if (!assets.empty() || collection == collections.end()) return assets;
  for (ProtoReader any(FindBytes(collection->second, kAnyList)); any.Next(kListedValue);) {
    assets.push_back(ParseAsset(FindBytes(any.Bytes(), kAnyValue)));
  }
  return assets;
}

std::string_view FindInitOp(const ProtoMap& signatures, const ProtoMap& collections) {
  constexpr std::string_view kInitKey = "__saved_model_init_op";
  if (const auto signature = signatures.find(kInitKey); signature != signatures.end()) {
    return FindBytes(ReadMap(signature->second, kOutputs)[kInitKey], kName);
  }
  for (const std::string_view key : {"saved_model_main_op", "legacy_init_op"}) {
    const auto collection = collections.find(key);
    if (collection == collections.end()) continue;
    const std::string_view nodes = FindBytes(collection->second, kNodeList);
    int64_t count = 0;
    for (ProtoReader node(nodes); node.Next(kListedValue);) ++count;
    if (count != 1) throw FailedPrecondition("the collection '{}': expected one op, got {}", key, count);
    return FindBytes(nodes, kListedValue);
  }
  return {};
}

std::string TagsToString(std::span<const std::string> tags) {
  std::string text;
  for (const std::string& tag : tags) text.append(text.empty() ? "" : ", ").append(tag);
  return "{" + text + "}";
}

}  // namespace

MetaGraph ParseMetaGraph(const std::shared_ptr<const Blob>& blob, std::string_view proto) {
  MetaGraph meta_graph{blob, proto, FindBytes(proto, kGraph)};
  for (ProtoReader field(FindBytes(proto, kInfo)); field.Next();) {
    if (field.number() == kTag) meta_graph.tags.emplace_back(field.Bytes());
    if (field.number() == kTensorFlowVersion) meta_graph.tensorflow_version = field.Bytes();
  }
  const std::string_view saver = FindBytes(proto, kSaver);
  meta_graph.restore_op = FindBytes(saver, kRestoreOp);
  meta_graph.restore_filename_tensor = FindBytes(saver, kFilenameTensor);

  const ProtoMap signatures = ReadMap(proto, kSignature), collections = ReadMap(proto, kCollection);
  for (const auto& [key, signature] : signatures) {
    if (!key.starts_with("__saved_model_")) meta_graph.signatures.push_back(ParseSignature(key, signature));
  }
  meta_graph.assets = ParseAssets(proto, collections);
  meta_graph.init_op = FindInitOp(signatures, collections);
  meta_graph.has_object_graph = ProtoReader(proto).Next(kObjectGraph);
  return meta_graph;
}

std::string SerializeSignatureMap(std::string_view meta_graph_proto) {
  constexpr uint32_t kMapEntry = 1;
  ProtoWriter map;
  for (ProtoReader field(meta_graph_proto); field.Next(kSignature);) map.Bytes(kMapEntry, field.Bytes());
  return map.Take();
}

const MetaGraph& SelectMetaGraph(std::span<const MetaGraph> meta_graphs, std::span<const std::string> tags) {
  const auto as_set = [](std::span<const std::string> list) {
    return std::set<std::string_view>(list.begin(), list.end());
  };
  std::string available;
  for (const MetaGraph& meta_graph : meta_graphs) {
    if (as_set(meta_graph.tags) == as_set(tags)) return meta_graph;
    available.append(available.empty() ? "" : ", ").append(TagsToString(meta_graph.tags));
  }
  throw NotFound("the model has no meta graph with the tags {}; it has {}", TagsToString(tags),
                 available.empty() ? "none" : available);
}

}  // namespace plateau::core
