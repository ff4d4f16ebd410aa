#include "tests/support/model_text.h"

#include <filesystem>
#include <fstream>

namespace plateau::test {

void ModelText::Signature(std::string_view key, const std::vector<std::string>& inputs,
                          const std::vector<std::string>& outputs, std::string_view more) {
  meta_ += fmt::format("signature_def {{ key: '{}' value {{ {}", key, more);
  for (const auto& [field, tensors] : {std::pair("inputs", &inputs), std::pair("outputs", &outputs)}) {
    for (const std::string& tensor : *tensors) {
      meta_ += fmt::format(" {} {{ key: '{}' value {{ name: '{}' tensor_shape {{ dim {{ size: -1 }} }} }} }}", field,
                           tensor.substr(0, tensor.find(':')), tensor);
    }
  }
  meta_ += " } }\n";
}

void ModelText::InitOp(std::string_view node) {
  meta_ += fmt::format("collection_def {{ key: 'legacy_init_op' value {{ node_list {{ value: '{}' }} }} }}\n", node);
}

void ModelText::RestoreOp(std::string_view node, std::string_view prefix) {
  meta_ += fmt::format("saver_def {{ filename_tensor_name: '{}' restore_op_name: '{}' }}\n", prefix, node);
}

std::string ModelText::Asset(const std::string& filename) {
  meta_ += fmt::format("asset_file_def {{ tensor_info {{ name: '{0}:0' }} filename: '{0}' }}\n", filename);
  return Text(filename, filename);
}

std::string ModelText::Vocabulary(const std::string& name, const std::string& path, const std::string& keys) {
  Node(name, "HashTableV2", {},
       Attr("key_dtype", "type: DT_STRING") + Attr("value_dtype", "type: DT_INT64") +
           Attr("shared_name", "s: '" + name + "'"));
  Node(name + "/fill", "InitializeTableFromTextFileV2", {name, path},
       Attr("key_index", "i: -2") + Attr("value_index", "i: -1"));
  Node(name + "/unknown", "Const", {},
       Attr("dtype", "type: DT_INT64") + Attr("value", "tensor { dtype: DT_INT64 tensor_shape {} int64_val: -1 }"));
  return Node(name + "/find", "LookupTableFindV2", {name, keys, name + "/unknown"},
              Attr("Tin", "type: DT_STRING") + Attr("Tout", "type: DT_INT64"));
}

std::string ModelText::Text(std::string name, std::string_view value) {
  return Node(
      std::move(name), "Const", {},
      Attr("dtype", "type: DT_STRING") +
          Attr("value", fmt::format("tensor {{ dtype: DT_STRING tensor_shape {{}} string_val: '{}' }}", value)));
}

void ModelText::Save(const std::string& folder) const {
  std::filesystem::create_directories(folder);
  std::ofstream(folder + "/saved_model.pbtxt")
      << "meta_graphs { meta_info_def { tags: 'serve' } graph_def {" << text() << " versions { producer: 2000 } }\n"
      << meta_ << "}";
}

}  // namespace plateau::test
