#include "format/text_schema.h"

#include <algorithm>

namespace plateau::core {
namespace {

using enum FieldKind;

// clang-format off
constexpr FieldSchema kSavedModel[] = {
    {"saved_model_schema_version", 1, kInteger}, {"meta_graphs", 2, kMessage, "MetaGraphDef"}};
constexpr FieldSchema kMetaGraphDef[] = {
    {"meta_info_def", 1, kMessage, "MetaInfoDef"}, {"graph_def", 2, kMessage, "GraphDef"},
    {"saver_def", 3, kMessage, "SaverDef"}, {"collection_def", 4, kMessage, "CollectionEntry"},
    {"signature_def", 5, kMessage, "SignatureEntry"}, {"asset_file_def", 6, kMessage, "AssetFileDef"},
    {"object_graph_def", 7, kMessage, "SavedObjectGraph"}};
constexpr FieldSchema kMetaInfoDef[] = {
    {"meta_graph_version", 1, kBytes}, {"tags", 4, kBytes}, {"tensorflow_version", 5, kBytes},
    {"tensorflow_git_version", 6, kBytes}, {"stripped_default_attrs", 7, kBool}};
constexpr FieldSchema kSaverDef[] = {
    {"filename_tensor_name", 1, kBytes}, {"save_tensor_name", 2, kBytes}, {"restore_op_name", 3, kBytes},
    {"max_to_keep", 4, kInteger}, {"sharded", 5, kBool}, {"keep_checkpoint_every_n_hours", 6, kFloat},
    {"version", 7, kEnum}};
constexpr FieldSchema kCollectionEntry[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "CollectionDef"}};
constexpr FieldSchema kCollectionDef[] = {
    {"node_list", 1, kMessage, "BytesList"}, {"bytes_list", 2, kMessage, "BytesList"},
    {"int64_list", 3, kMessage, "Int64List"}, {"float_list", 4, kMessage, "FloatList"},
    {"any_list", 5, kMessage, "AnyList"}};
constexpr FieldSchema kBytesList[] = {{"value", 1, kBytes}};
constexpr FieldSchema kInt64List[] = {{"value", 1, kInteger}};
constexpr FieldSchema kFloatList[] = {{"value", 1, kFloat}};
constexpr FieldSchema kAnyList[] = {{"value", 1, kMessage, "Any"}};
constexpr FieldSchema kAny[] = {{"type_url", 1, kBytes}, {"value", 2, kBytes}};
constexpr FieldSchema kAssetFileDef[] = {{"tensor_info", 1, kMessage, "TensorInfo"}, {"filename", 2, kBytes}};
constexpr FieldSchema kSignatureEntry[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "SignatureDef"}};
constexpr FieldSchema kSignatureDef[] = {
    {"inputs", 1, kMessage, "TensorInfoEntry"}, {"outputs", 2, kMessage, "TensorInfoEntry"},
    {"method_name", 3, kBytes}, {"defaults", 4, kMessage, "DefaultEntry"}};
constexpr FieldSchema kDefaultEntry[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "TensorProto"}};
constexpr FieldSchema kTensorInfoEntry[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "TensorInfo"}};
constexpr FieldSchema kTensorInfo[] = {
    {"name", 1, kBytes}, {"dtype", 2, kEnum}, {"tensor_shape", 3, kMessage, "TensorShapeProto"},
    {"coo_sparse", 4, kMessage, "CooSparse"}, {"composite_tensor", 5, kMessage, "CompositeTensor"}};
constexpr FieldSchema kCooSparse[] = {
    {"values_tensor_name", 1, kBytes}, {"indices_tensor_name", 2, kBytes}, {"dense_shape_tensor_name", 3, kBytes}};
constexpr FieldSchema kCompositeTensor[] = {{"components", 2, kMessage, "TensorInfo"}};
constexpr FieldSchema kGraphDef[] = {
    {"node", 1, kMessage, "NodeDef"}, {"library", 2, kMessage, "FunctionDefLibrary"}, {"version", 3, kInteger},
    {"versions", 4, kMessage, "VersionDef"}};
constexpr FieldSchema kVersionDef[] = {
    {"producer", 1, kInteger}, {"min_consumer", 2, kInteger}, {"bad_consumers", 3, kInteger}};
constexpr FieldSchema kNodeDef[] = {
    {"name", 1, kBytes}, {"op", 2, kBytes}, {"input", 3, kBytes}, {"device", 4, kBytes},
    {"attr", 5, kMessage, "AttrEntry"}};
constexpr FieldSchema kAttrEntry[] = {{"key", 1, kBytes}, {"value", 2, kMessage, "AttrValue"}};
constexpr FieldSchema kAttrValue[] = {
    {"list", 1, kMessage, "ListValue"}, {"s", 2, kBytes}, {"i", 3, kInteger}, {"f", 4, kFloat}, {"b", 5, kBool},
    {"type", 6, kEnum}, {"shape", 7, kMessage, "TensorShapeProto"}, {"tensor", 8, kMessage, "TensorProto"},
    {"placeholder", 9, kBytes}, {"func", 10, kMessage, "NameAttrList"}};
constexpr FieldSchema kListValue[] = {
    {"s", 2, kBytes}, {"i", 3, kInteger}, {"f", 4, kFloat}, {"b", 5, kBool}, {"type", 6, kEnum},
    {"shape", 7, kMessage, "TensorShapeProto"}, {"tensor", 8, kMessage, "TensorProto"},
    {"func", 9, kMessage, "NameAttrList"}};
constexpr FieldSchema kNameAttrList[] = {{"name", 1, kBytes}, {"attr", 2, kMessage, "AttrEntry"}};
constexpr FieldSchema kTensorShapeProto[] = {{"dim", 2, kMessage, "Dim"}, {"unknown_rank", 3, kBool}};
constexpr FieldSchema kDim[] = {{"size", 1, kInteger}, {"name", 2, kBytes}};
constexpr FieldSchema kTensorProto[] = {
    {"dtype", 1, kEnum}, {"tensor_shape", 2, kMessage, "TensorShapeProto"}, {"version_number", 3, kInteger},
    {"tensor_content", 4, kBytes}, {"float_val", 5, kFloat}, {"double_val", 6, kDouble}, {"int_val", 7, kInteger},
    {"string_val", 8, kBytes}, {"scomplex_val", 9, kFloat}, {"int64_val", 10, kInteger}, {"bool_val", 11, kBool},
    {"dcomplex_val", 12, kDouble}, {"half_val", 13, kInteger}, {"resource_handle_val", 14, kMessage, "Opaque"},
    {"variant_val", 15, kMessage, "Opaque"}, {"uint32_val", 16, kInteger}, {"uint64_val", 17, kInteger},
    {"float8_val", 18, kBytes}};
constexpr FieldSchema kFunctionDefLibrary[] = {{"function", 1, kMessage, "FunctionDef"}};
constexpr FieldSchema kFunctionDef[] = {
    {"signature", 1, kMessage, "OpDef"}, {"node_def", 3, kMessage, "NodeDef"}, {"ret", 4, kMessage, "TextEntry"},
    {"attr", 5, kMessage, "AttrEntry"}, {"control_ret", 6, kMessage, "TextEntry"}};
constexpr FieldSchema kTextEntry[] = {{"key", 1, kBytes}, {"value", 2, kBytes}};
constexpr FieldSchema kOpDef[] = {
    {"name", 1, kBytes}, {"input_arg", 2, kMessage, "ArgDef"}, {"output_arg", 3, kMessage, "ArgDef"},
    {"attr", 4, kMessage, "AttrDef"}, {"is_stateful", 17, kBool}, {"control_output", 20, kBytes}};
constexpr FieldSchema kArgDef[] = {
    {"name", 1, kBytes}, {"type", 3, kEnum}, {"type_attr", 4, kBytes}, {"number_attr", 5, kBytes},
    {"type_list_attr", 6, kBytes}, {"is_ref", 16, kBool}};
constexpr FieldSchema kAttrDef[] = {
    {"name", 1, kBytes}, {"type", 2, kBytes}, {"default_value", 3, kMessage, "AttrValue"}};
// clang-format on

constexpr MessageSchema kMessages[] = {
    {"SavedModel", kSavedModel, MessageSchema::kRefused},
    {"MetaGraphDef", kMetaGraphDef},
    {"MetaInfoDef", kMetaInfoDef},
    {"SavedObjectGraph", {}},  // Only its presence counts.
    {"SaverDef", kSaverDef},
    {"CollectionEntry", kCollectionEntry, MessageSchema::kRefused},
    {"CollectionDef", kCollectionDef},
    {"BytesList", kBytesList},
    {"Int64List", kInt64List},
    {"FloatList", kFloatList},
    {"AnyList", kAnyList},
    {"Any", kAny},
    {"AssetFileDef", kAssetFileDef},
    {"SignatureEntry", kSignatureEntry, MessageSchema::kRefused},
    {"SignatureDef", kSignatureDef},
    {"DefaultEntry", kDefaultEntry, MessageSchema::kRefused},
    {"TensorInfoEntry", kTensorInfoEntry, MessageSchema::kRefused},
    {"TensorInfo", kTensorInfo},
    {"CooSparse", kCooSparse},
    {"CompositeTensor", kCompositeTensor},
    {"GraphDef", kGraphDef},
    {"VersionDef", kVersionDef},
    {"NodeDef", kNodeDef},
    {"AttrEntry", kAttrEntry, MessageSchema::kRefused},
    {"AttrValue", kAttrValue, MessageSchema::kRefused},
    {"ListValue", kListValue, MessageSchema::kRefused},
    {"NameAttrList", kNameAttrList, MessageSchema::kRefused},
    {"TensorShapeProto", kTensorShapeProto, MessageSchema::kRefused},
    {"Dim", kDim, MessageSchema::kRefused},
    {"TensorProto", kTensorProto, MessageSchema::kRefused},
    {"FunctionDefLibrary", kFunctionDefLibrary},
    {"FunctionDef", kFunctionDef},
    {"TextEntry", kTextEntry, MessageSchema::kRefused},
    {"OpDef", kOpDef},
    {"ArgDef", kArgDef},
    {"AttrDef", kAttrDef},
    {"Opaque", {}},
};

// Each enum's names, by number.
constexpr std::string_view kDataTypes[] = {"DT_INVALID",
                                           "DT_FLOAT",
                                           "DT_DOUBLE",
                                           "DT_INT32",
                                           "DT_UINT8",
                                           "DT_INT16",
                                           "DT_INT8",
                                           "DT_STRING",
                                           "DT_COMPLEX64",
                                           "DT_INT64",
                                           "DT_BOOL",
                                           "DT_QINT8",
                                           "DT_QUINT8",
                                           "DT_QINT32",
                                           "DT_BFLOAT16",
                                           "DT_QINT16",
                                           "DT_QUINT16",
                                           "DT_UINT16",
                                           "DT_COMPLEX128",
                                           "DT_HALF",
                                           "DT_RESOURCE",
                                           "DT_VARIANT",
                                           "DT_UINT32",
                                           "DT_UINT64",
                                           "DT_FLOAT8_E5M2",
                                           "DT_FLOAT8_E4M3FN",
                                           "DT_FLOAT8_E4M3FNUZ",
                                           "DT_FLOAT8_E4M3B11FNUZ",
                                           "DT_FLOAT8_E5M2FNUZ",
                                           "DT_INT4",
                                           "DT_UINT4",
                                           "DT_INT2",
                                           "DT_UINT2"};
constexpr std::string_view kRefSuffix = "_REF";
constexpr int kRefOffset = 100;
constexpr std::string_view kCheckpointVersions[] = {"LEGACY", "V1", "V2"};

std::optional<int> FindPlace(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<int>(found - names.begin());
}

}  // namespace

const FieldSchema* MessageSchema::Find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &FieldSchema::name);
  return found == fields.end() ? nullptr : &*found;
}

const MessageSchema* FindMessageSchema(std::string_view name) {
  const auto* found = std::ranges::find(kMessages, name, &MessageSchema::name);
  return found == std::end(kMessages) ? nullptr : found;
}

std::optional<int> FindEnumValue(std::string_view name) {
  if (!name.starts_with("DT_")) return FindPlace(kCheckpointVersions, name);
  if (!name.ends_with(kRefSuffix)) return FindPlace(kDataTypes, name);
  const std::optional<int> plain = FindPlace(kDataTypes, name.substr(0, name.size() - kRefSuffix.size()));
  return plain ? std::optional(*plain + kRefOffset) : std::nullopt;
}

std::optional<std::string> DataTypeEnumName(int64_t number) {
  const bool is_ref = number > kRefOffset;
  if (is_ref) number -= kRefOffset;
  if (number < 0 || number >= std::ssize(kDataTypes)) return std::nullopt;
  return std::string(kDataTypes[number]).append(is_ref ? kRefSuffix : "");
}

}  // namespace plateau::core
