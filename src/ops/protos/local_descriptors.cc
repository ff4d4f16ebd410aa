#include "base/text.h"
#include "format/proto_writer.h"
#include "format/text_schema.h"
#include "ops/protos/descriptors.h"

namespace plateau::core::protos {
namespace {

// Each message has its name, and then `name=number:type` for each field. The type of a repeated field ends in `*`, and
// that of a member of the message's one oneof in `?`. The name of a map's entry ends in "Entry".
constexpr std::string_view kMessages =
    "google.protobuf.Any type_url=1:string value=2:bytes;"
    "google.protobuf.Duration seconds=1:int64 nanos=2:int32;"
    "google.protobuf.Timestamp seconds=1:int64 nanos=2:int32;"
    "google.protobuf.BoolValue value=1:bool;"
    "google.protobuf.BytesValue value=1:bytes;"
    "google.protobuf.DoubleValue value=1:double;"
    "google.protobuf.FloatValue value=1:float;"
    "google.protobuf.Int32Value value=1:int32;"
    "google.protobuf.Int64Value value=1:int64;"
    "google.protobuf.StringValue value=1:string;"
    "google.protobuf.UInt32Value value=1:uint32;"
    "google.protobuf.UInt64Value value=1:uint64;"
    "tensorflow.BytesList value=1:bytes*;"
    "tensorflow.FloatList value=1:float*;"
    "tensorflow.Int64List value=1:int64*;"
    "tensorflow.Feature bytes_list=1:BytesList? float_list=2:FloatList? int64_list=3:Int64List?;"
    "tensorflow.Features feature=1:FeatureEntry*;"
    "tensorflow.Features.FeatureEntry key=1:string value=2:Feature;"
    "tensorflow.FeatureList feature=1:Feature*;"
    "tensorflow.FeatureLists feature_list=1:FeatureListEntry*;"
    "tensorflow.FeatureLists.FeatureListEntry key=1:string value=2:FeatureList;"
    "tensorflow.Example features=1:Features;"
    "tensorflow.SequenceExample context=1:Features feature_lists=2:FeatureLists;"
    "tensorflow.TensorShapeProto dim=2:Dim* unknown_rank=3:bool;"
    "tensorflow.TensorShapeProto.Dim size=1:int64 name=2:string;"
    "tensorflow.TensorProto dtype=1:DataType tensor_shape=2:TensorShapeProto version_number=3:int32 "
    "tensor_content=4:bytes float_val=5:float* double_val=6:double* int_val=7:int32* string_val=8:bytes* "
    "scomplex_val=9:float* int64_val=10:int64* bool_val=11:bool* dcomplex_val=12:double* half_val=13:int32* "
    "resource_handle_val=14:bytes* variant_val=15:bytes* uint32_val=16:uint32* uint64_val=17:uint64* "
    "float8_val=18:bytes;"
    "tensorflow.Summary value=1:Value*;"
    "tensorflow.Summary.Image height=1:int32 width=2:int32 colorspace=3:int32 encoded_image_string=4:bytes;"
    "tensorflow.Summary.Value tag=1:string simple_value=2:float? obsolete_old_style_histogram=3:bytes? "
    "image=4:Image? histo=5:bytes? audio=6:bytes? node_name=7:string tensor=8:TensorProto? metadata=9:bytes;"
    "tensorflow.serving.ExampleList examples=1:Example*;"
    "tensorflow.serving.ExampleListWithContext examples=1:Example* context=2:Example;"
    "tensorflow.serving.Input example_list=1:ExampleList? example_list_with_context=2:ExampleListWithContext?";

std::string DescribeField(std::string_view text) {
  constexpr int64_t kOptional = 1, kRepeated = 3;
  const size_t equals = text.find('='), colon = text.find(':');
  const std::string_view type = text.substr(colon + 1, text.find_last_not_of("*?") - colon);
  ProtoWriter field;
  field.Bytes(1, text.substr(0, equals)).Int(3, std::stoi(std::string(text.substr(equals + 1))));
  field.Int(4, text.ends_with('*') ? kRepeated : kOptional);
  if (text.ends_with('?')) field.Int(9, 0);
  for (int number = 1; number <= static_cast<int>(Type::kSInt64); ++number) {
    if (FactsOf(static_cast<Type>(number)).name == type) return field.Int(5, number).Take();
  }
  return field.Bytes(6, type).Take();
}

std::string DescribeDataType() {
  constexpr int64_t kPastTheLast = 200;
  ProtoWriter enumeration;
  enumeration.Bytes(1, "tensorflow.DataType").Bytes(2, ProtoWriter().Bytes(1, "DT_INVALID").bytes());
  for (int64_t number = 1; number < kPastTheLast; ++number) {
    if (const std::optional<std::string> name = DataTypeEnumName(number))
      enumeration.Bytes(2, ProtoWriter().Bytes(1, *name).Int(2, number).bytes());
  }
  return enumeration.Take();
}

}  // namespace

std::string LocalDescriptors() {
  ProtoWriter file;
  file.Bytes(12, "proto3").Bytes(5, DescribeDataType());
  for (const std::string_view line : SplitText(kMessages, ';')) {
    const size_t space = line.find(' ');
    ProtoWriter message;
    message.Bytes(1, line.substr(0, space));
    if (line.substr(0, space).ends_with("Entry")) message.Bytes(7, ProtoWriter().Int(7, 1).bytes());
    for (const std::string_view field : SplitText(line.substr(space + 1), ' ')) message.Bytes(2, DescribeField(field));
    file.Bytes(4, message.bytes());
  }
  return ProtoWriter().Bytes(1, file.bytes()).Take();
}

}  // namespace plateau::core::protos
