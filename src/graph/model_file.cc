// From a path to the meta graphs in it.
#include <cerrno>

#include "format/file_kind.h"
#include "format/proto_reader.h"
#include "format/text_format.h"
#include "graph/graph_store.h"
#include "graph/meta_graph.h"

namespace plateau::core {
namespace {

enum SavedModelField : uint32_t { kMetaGraph = 2 };

std::string FindModelFile(const std::string& path) {
  if (IsFile(path)) return path;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    const std::string file = path + (path.ends_with('/') ? "" : "/") + name;
    errno = 0;
    if (!path.empty() && IsFile(file)) return file;
    if (errno == EACCES) throw FileError(file, EACCES);
  }
  throw NotFound("{}", ExplainMissingModel(path));
}

// In the binary format, whichever the file has.
std::shared_ptr<const Blob> ReadBlob(const File& file, const Account& account) {
  uint64_t offset = 0;
  std::shared_ptr<const Blob> blob = Blob::Read(account, file.size(), [&](char* piece, size_t size) {
    file.Read(offset, piece, size);
    offset += size;
  });
  if (!LooksLikeText(blob->bytes().substr(0, 4096))) return blob;
  return Blob::Copy(account, ModelTextToBinary(blob->bytes(), account));
}

// A SavedModel's first field is a number, and a GraphDef's a message.
bool IsGraphDef(std::string_view bytes) {
  ProtoReader field(bytes);
  return field.Next(kGraphNode) && field.type() == WireType::kBytes;
}

std::vector<MetaGraph> ParseModel(const std::shared_ptr<const Blob>& blob) {
  std::vector<MetaGraph> meta_graphs;
  if (IsGraphDef(blob->bytes())) {
    FindBytes(blob->bytes(), kGraphNode);  // Finds out now if the file is cut short.
    meta_graphs.push_back({.blob = blob, .graph_def = blob->bytes()});
    return meta_graphs;
  }
  for (ProtoReader field(blob->bytes()); field.Next(kMetaGraph);) {
    meta_graphs.push_back(ParseMetaGraph(blob, field.Bytes()));
  }
  return meta_graphs;
}

}  // namespace

std::vector<MetaGraph> ReadMetaGraphs(const std::string& path, const Account& account) {
  const File file(FindModelFile(path));
  if (const std::optional<std::string> explanation = ExplainForeignFile(file)) {
    // TensorFlow loads only folders. So a path that names a file is NOT_FOUND, and a wrong file inside a folder is
    // DATA_LOSS.
    throw Error(file.path() == path ? Code::kNotFound : Code::kDataLoss, *explanation);
  }
  std::vector<MetaGraph> meta_graphs;
  try {
    meta_graphs = ParseModel(ReadBlob(file, account));
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw DataLoss("'{}' is not a whole SavedModel or frozen graph ({}). It may be only partly copied: copy it again",
                   file.path(), error.message());
  }
  if (meta_graphs.empty()) {
    throw NotFound("'{}' {}. It may be only partly copied: copy it again", file.path(),
                   file.size() == 0 ? "is empty" : "holds no graph");
  }
  return meta_graphs;
}

}  // namespace plateau::core
