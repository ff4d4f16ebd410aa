#include "eager/value.h"

#include "eager/execute.h"
#include "ops/convert.h"

namespace plateau::core::eager {

Value::~Value() {
  if (tensor_.unique()) Recycle(tensor_);
}

void ConvertConstant(const Tensor& from, Tensor& to) { ConvertElements(from, to); }

}  // namespace plateau::core::eager
