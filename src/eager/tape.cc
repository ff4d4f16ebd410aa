#include "eager/tape.h"

#include <algorithm>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "eager/algebra.h"
#include "eager/execute.h"
#include "eager/gradient.h"
#include "tensor/copy.h"

namespace plateau::core::eager {

struct Record {
  ~Record();

  uint64_t tape = 0;
  int64_t depth = 0;  // More than that of any input, and 0 for a watched value.
  int64_t key = 0;    // Of a watched value.
  Step step;          // Empty for a watched value, and once a gradient has passed through.
  Charge charge;
  std::shared_ptr<Record> next_to_free;
};

// Frees the chain of records in a loop, because recursion through a long chain would overflow the stack.
Record::~Record() {
  std::shared_ptr<Record> doomed;
  const auto take_inputs = [&doomed](Record& record) {
    for (Value& input : record.step.inputs) {
      std::shared_ptr<Record> origin = input.TakeOrigin();
      if (origin.use_count() != 1) continue;
      std::shared_ptr(origin).reset();  // Unlike use_count(), this comes after the earlier owners' writes.
      origin->next_to_free = std::move(doomed);
      doomed = std::move(origin);
    }
  };
  take_inputs(*this);
  while (doomed != nullptr) {
    const std::shared_ptr<Record> record = std::exchange(doomed, std::move(doomed->next_to_free));
    take_inputs(*record);
  }
}

namespace {

std::shared_ptr<Record> NewRecord(uint64_t tape, size_t input_count) {
  auto record = std::make_shared<Record>();
  record->tape = tape;
  record->charge = Charge(ValueAccount(), sizeof(Record) + input_count * sizeof(Value));
  return record;
}

Tensor Owned(const Tensor& tensor) { return tensor.block() != nullptr ? tensor : Copy(ValueAccount(), tensor); }

void Accumulate(Value& sum, Value term) { sum = sum.tensor().has_value() ? sum + term : std::move(term); }

// The records that the backward pass has reached. Each is handed out only after all the records that used it.
class Frontier {
 public:
  bool empty() const { return order_.empty(); }

  void Add(const std::shared_ptr<Record>& record, Value gradient) {
    const auto [entry, is_new] = gradients_.try_emplace(record.get());
    // Ties go by arrival and not by address, so that sums are rounded alike on every run.
    if (is_new) order_.emplace(record->depth, --arrivals_, record);
    Accumulate(entry->second, std::move(gradient));
  }

  std::pair<std::shared_ptr<Record>, Value> Take() {
    std::shared_ptr<Record> record = std::get<2>(order_.top());
    order_.pop();
    Value gradient = std::move(gradients_.extract(record.get()).mapped());
    return {std::move(record), std::move(gradient)};
  }

 private:
  std::priority_queue<std::tuple<int64_t, int64_t, std::shared_ptr<Record>>> order_;
  std::unordered_map<const Record*, Value> gradients_;
  int64_t arrivals_ = 0;
};

void PassToInputs(const Step& step, const Value& gradient, Frontier& frontier) {
  if (step.operation == nullptr) {
    throw FailedPrecondition("an earlier gradient has passed through this value, and freed what it was made from");
  }
  const GradientRule rule = FindGradient(step.operation->name());
  if (rule == nullptr) throw Unimplemented("{} has no gradient", step.operation->name());
  for (int i = 0; i < std::ssize(step.inputs); ++i) {
    const Value& input = step.inputs[i];
    if (input.origin() != nullptr) frontier.Add(input.origin(), SumTo(rule(step, i, gradient), input.shape()));
  }
}

}  // namespace

bool Tape::Knows(const Value& value) const { return value.origin() != nullptr && value.origin()->tape == number_; }

Value Tape::Watch(const Value& value, int64_t key) const {
  if (!IsFloat(value.dtype())) throw InvalidArgument("only floats have gradients, got {}", value.tensor());
  if (number_ == 0) return Value(Owned(value.tensor()));
  std::shared_ptr<Record> record = NewRecord(number_, 0);
  record->key = key;
  return Value(Owned(value.tensor()), std::move(record));
}

std::vector<Value> Tape::Call(std::string_view text, std::span<const Value> inputs) const {
  const std::shared_ptr<const Operation> operation = Operation::For(text, inputs);
  std::vector<Value> outputs = Execute(*operation, inputs);
  if (std::ranges::none_of(inputs, [&](const Value& input) { return Knows(input); })) return outputs;
  if (operation->name() == "StopGradient") return outputs;

  for (Value& output : outputs) {
    if (!IsFloat(output.dtype())) continue;
    std::shared_ptr<Record> record = NewRecord(number_, inputs.size());
    record->step = {operation, {}, output};
    record->step.inputs.reserve(inputs.size());
    for (const Value& input : inputs) {
      record->step.inputs.push_back(Knows(input) ? input : Value(Owned(input.tensor())));
      if (Knows(input)) record->depth = std::max(record->depth, input.origin()->depth + 1);
    }
    output = Value(output.tensor(), std::move(record));
  }
  return outputs;
}

std::map<int64_t, Value> Tape::Gradients(const Value& target) const {
  if (!Knows(target)) throw FailedPrecondition("the target does not come from anything that this tape has watched");
  std::map<int64_t, Value> gradients;
  std::vector<std::shared_ptr<Record>> passed;
  Frontier frontier;
  frontier.Add(target.origin(), eager::Call("OnesLike", {target}));
  while (!frontier.empty()) {
    auto [record, gradient] = frontier.Take();
    if (record->depth == 0) {
      Accumulate(gradients[record->key], std::move(gradient));
    } else {
      PassToInputs(record->step, gradient, frontier);
      passed.push_back(std::move(record));
    }
  }
  for (const std::shared_ptr<Record>& record : passed) record->step = {};
  return gradients;
}

}  // namespace plateau::core::eager
