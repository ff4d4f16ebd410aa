// What a SavedModel says about itself: its graphs, their signatures, and how to bring them to life.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "graph/signature_def.h"

namespace plateau::core {

struct AssetFile {
  std::string tensor;    // Fed with the file's path during load.
  std::string filename;  // Below "assets/".
};

struct MetaGraph {
  std::shared_ptr<const Blob> blob;
  std::string_view proto;      // The MetaGraphDef, within `blob`.
  std::string_view graph_def;  // Likewise.

  std::vector<std::string> tags;
  std::string tensorflow_version;
  std::vector<SignatureDef> signatures;  // By key, without the `__saved_model_*` entries.
  std::vector<AssetFile> assets;
  std::string restore_op;  // Empty without a saver.
  std::string restore_filename_tensor;
  std::string init_op;            // `__saved_model_init_op`, the main op or `legacy_init_op`; empty if there is none.
  bool has_object_graph = false;  // It was saved from objects, by TensorFlow 2.
};

// Reads a MetaGraphDef that lies within `blob`.
MetaGraph ParseMetaGraph(const std::shared_ptr<const Blob>& blob, std::string_view proto);

// The signatures of a MetaGraphDef as the file has them, in a SignatureDefMap of TensorFlow Serving.
std::string SerializeSignatureMap(std::string_view meta_graph_proto);

// Reads the saved_model.pb or saved_model.pbtxt in the folder `path`, or that file itself. A file that holds a frozen
// GraphDef, binary or text, gives one meta graph with no tags, signatures or saver. A path that is none of these gets
// an error that says what it is and what to do.
std::vector<MetaGraph> ReadMetaGraphs(const std::string& path, const Account& account);

// The one whose tags are exactly `tags`, in any order. NOT_FOUND lists the sets that exist.
const MetaGraph& SelectMetaGraph(std::span<const MetaGraph> meta_graphs, std::span<const std::string> tags);

}  // namespace plateau::core
