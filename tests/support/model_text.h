#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/graph_text.h"

namespace plateau::test {

// Writes a SavedModel as text: a graph, and what the meta graph says of it.
class ModelText : public GraphText {
 public:
  // Each entry is keyed by its node's name, and is declared with one dimension of any length. `more` is of a
  // SignatureDef.
  void Signature(std::string_view key, const std::vector<std::string>& inputs, const std::vector<std::string>& outputs,
                 std::string_view more = "");
  void InitOp(std::string_view node);
  // The node is fed the checkpoint's prefix through the string tensor `prefix`.
  void RestoreOp(std::string_view node, std::string_view prefix);
  // Marks the model as one that tf.saved_model.save wrote.
  void AddObjectGraph() { meta_ += "object_graph_def { nodes {} }\n"; }
  // Returns the node that is fed the asset's path.
  std::string Asset(const std::string& filename);
  // A table from the lines of a file to their numbers, with a node "<name>/fill". Returns a node that looks up `keys`.
  std::string Vocabulary(const std::string& name, const std::string& path, const std::string& keys);
  std::string Text(std::string name, std::string_view value);

  // Into `folder`, which is made.
  void Save(const std::string& folder) const;

 private:
  std::string meta_;
};

}  // namespace plateau::test
