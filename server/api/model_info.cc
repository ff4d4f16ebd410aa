#include "server/api/model_info.h"

#include "io/text.h"
#include "server/api/protobuf.h"
#include "server/models/servable.h"
#include "server/proto/apis.pb.h"
#include "server/proto/signatures.pb.h"

namespace plateau::core {
namespace {

namespace api = tensorflow::serving;

api::ModelSpec SpecOf(const Servable& servable) {
  api::ModelSpec spec;
  spec.set_name(servable.name());
  spec.mutable_version()->set_value(servable.version());
  return spec;
}

api::GetModelStatusResponse StatusOf(std::span<const VersionStatus> versions) {
  api::GetModelStatusResponse response;
  for (const auto& [version, state, error, history] : versions) {
    api::ModelVersionStatus& entry = *response.add_model_version_status();
    entry.set_version(version);
    entry.set_state(static_cast<api::ModelVersionStatus::State>(state));
    api::StatusProto& status = *entry.mutable_status();
    if (!error) continue;
    status.set_error_code(static_cast<api::StatusProto::Code>(error->code()));
    // A string that is not UTF-8 makes the client refuse the whole response.
    const std::string_view message = error->message();
    status.set_error_message(IsUtf8(message) ? std::string(message) : Visible(message));
  }
  return response;
}

}  // namespace

std::string SpecMessage(const Servable& servable, const std::string& signature) {
  api::ModelSpec spec = SpecOf(servable);
  if (!signature.empty()) spec.set_signature_name(signature);
  return spec.SerializeAsString();
}

std::string StatusMessage(std::span<const VersionStatus> versions) { return StatusOf(versions).SerializeAsString(); }

std::string MetadataMessage(const Servable& servable) {
  api::GetModelMetadataResponse response;
  *response.mutable_model_spec() = SpecOf(servable);
  auto& entry = *response.add_metadata();
  entry.set_key(kSignatureMetadata);
  entry.mutable_value()->set_type_url("type.googleapis.com/" + api::SignatureDefMap::descriptor()->full_name());
  entry.mutable_value()->set_value(servable.signature_map());
  return response.SerializeAsString();
}

std::string StatusJson(std::span<const VersionStatus> versions) { return PrintJson(StatusOf(versions)); }

// TensorFlow Serving also joins the two parts itself, so there is no "@type" as an Any would have.
std::string MetadataJson(const Servable& servable, const Account& account) {
  return fmt::format(R"({{"model_spec":{},"metadata":{{"{}":{}}}}})", PrintJson(SpecOf(servable)), kSignatureMetadata,
                     PrintJson(api::SignatureDefMap::default_instance(), servable.signature_map(), account));
}

}  // namespace plateau::core
