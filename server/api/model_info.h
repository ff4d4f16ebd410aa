// What the server says about a model: its status and its metadata, for gRPC and as JSON.
#pragma once

#include <span>
#include <string>

#include "memory/budget.h"
#include "server/models/catalog.h"

namespace plateau::core {

// The only kind of metadata.
inline constexpr char kSignatureMetadata[] = "signature_def";

// These give serialised messages: a ModelSpec, a GetModelStatusResponse and a GetModelMetadataResponse.
std::string SpecMessage(const Servable& servable, const std::string& signature);
std::string StatusMessage(std::span<const VersionStatus> versions);
std::string MetadataMessage(const Servable& servable);

std::string StatusJson(std::span<const VersionStatus> versions);
std::string MetadataJson(const Servable& servable, const Account& account);

}  // namespace plateau::core
