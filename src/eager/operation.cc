#include "eager/operation.h"

#include <algorithm>
#include <unordered_map>

#include "base/mutex.h"
#include "base/text.h"

namespace plateau::core::eager {
namespace {

// Several times what a model uses. Only attributes that keep changing, such as the length of a list, can fill it.
constexpr size_t kMostCached = 512;
// About what the attributes, the kernel and the cache's entry take.
constexpr size_t kOperationBytes = 1024;

std::string_view Before(std::string_view text, std::string_view separator) {
  return TrimSpaces(text.substr(0, text.find(separator)));
}

std::string_view After(std::string_view text, std::string_view separator) {
  const size_t at = text.find(separator);
  return at == std::string_view::npos ? "" : TrimSpaces(text.substr(at + separator.size()));
}

const Op& FindPureOp(std::string_view name) {
  const Op* op = name.starts_with('_') ? nullptr : FindOp(name);
  if (op == nullptr) throw Unimplemented("there is no op named '{}'", name);
  if (op->Has(kStateful) || op->Has(kMakesDead) || op->Has(kAcceptsDead)) {
    throw Unimplemented("{} runs only in a graph", name);
  }
  return *op;
}

// Sets each attribute that an input's type mentions. A list takes the inputs that the other arguments leave.
void InferInputAttrs(const Op& op, std::span<const Value> inputs, AttrMap& attrs) {
  const std::string_view declared = Before(op.signature, "->");
  if (declared.empty()) return;
  const int64_t list_length = std::ssize(inputs) - std::ranges::count(declared, ',');
  int64_t next = 0;
  for (const std::string_view argument : SplitText(declared, ',')) {
    std::string_view type = After(argument, ":");
    const bool is_list = type.find('*') != std::string_view::npos;
    if (next >= std::ssize(inputs) || (is_list && list_length < 1)) {
      throw InvalidArgument("expected the inputs ({}), got {}", declared, inputs.size());
    }
    if (is_list) {
      attrs.Set(Before(type, "*"), list_length);
      type = After(type, "*");
    }
    if (!DTypeFromName(type) && attrs.Find(type) == nullptr) attrs.Set(type, inputs[next].dtype());
    next += is_list ? list_length : 1;
  }
}

void CheckInputs(std::span<const PortType> expected, std::span<const Value> inputs) {
  if (expected.size() != inputs.size()) {
    throw InvalidArgument("expected {} inputs, got {}", expected.size(), inputs.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (expected[i] != PortType{inputs[i].dtype()}) {
      throw InvalidArgument("input {}: expected {}, got {}", i, expected[i].dtype, inputs[i].dtype());
    }
  }
}

class OperationCache {
 public:
  std::shared_ptr<const Operation> Find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = operations_.find(key);
    return found == operations_.end() ? nullptr : found->second;
  }

  void Insert(std::string key, std::shared_ptr<const Operation> operation) {
    const std::lock_guard lock(mutex_);
    if (operations_.size() == kMostCached) operations_.clear();  // Each takes microseconds to make again.
    operations_.emplace(std::move(key), std::move(operation));
  }

 private:
  Mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Operation>> operations_;
};

}  // namespace

std::shared_ptr<const Operation> Operation::For(std::string_view text, std::span<const Value> inputs) {
  static OperationCache& cache = *new OperationCache;
  std::string key(text.size() + 1 + inputs.size(), '\0');
  std::ranges::transform(inputs, std::ranges::copy(text, key.begin()).out + 1,
                         [](const Value& input) { return static_cast<char>(input.dtype()); });
  if (std::shared_ptr<const Operation> found = cache.Find(key)) return found;
  auto made = std::make_shared<const Operation>(text, inputs);
  cache.Insert(std::move(key), made);
  return made;
}

Operation::Operation(std::string_view text, std::span<const Value> inputs)
    : op_(FindPureOp(Before(text, ";"))),
      attr_text_(After(text, ";")),
      charge_({Budget::Process(), Use::kPlans}, kOperationBytes + text.size() + inputs.size()) {
  try {
    attrs_ = OpSignature("->;" + attr_text_).defaults();
    InferInputAttrs(op_, inputs, attrs_);
    CheckInputs(op_.parsed.InputTypes(attrs_), inputs);
    output_count_ = op_.parsed.OutputTypes(attrs_).size();
    kernel_ = MakeKernel(op_, attrs_, op_.name);
  } catch (Error& error) {
    error.Prepend(op_.name);
    throw;
  }
}

}  // namespace plateau::core::eager
