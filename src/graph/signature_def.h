// What a signature takes and gives, as plain data.
#pragma once

#include <string>
#include <vector>

#include "base/dtype.h"
#include "base/shape.h"

namespace plateau::core {

// One dense tensor of a signature. A sparse entry gives three, keyed "key/indices", "key/values" and
// "key/dense_shape"; a composite one gives "key/0", "key/1" and so on.
struct TensorSpec {
  std::string key;
  std::string tensor;             // Its name in the graph.
  DType dtype = DType::kInvalid;  // As declared, which may be wrong.
  PartialShape shape;             // Likewise.
  // False if its first axis is known not to count the rows of a batch, as in the parts of a sparse tensor.
  bool has_rows = true;
  // Whether a call may leave this input out, because the signature or the graph gives it a value.
  bool has_default = false;
  std::string default_proto;  // The TensorProto that the signature lists among its defaults, if it does.
};

struct SignatureDef {
  std::string key;
  std::string method;
  std::vector<TensorSpec> inputs;  // By key, the parts of an entry in their own order.
  std::vector<TensorSpec> outputs;
};

// A feature of the serialised tf.Examples that an input takes.
struct ExampleFeature {
  std::string name;
  DType dtype = DType::kInvalid;
  PartialShape shape;  // In one example: [?] for a list of any length.
};

}  // namespace plateau::core
