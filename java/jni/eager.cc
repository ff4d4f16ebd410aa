// One op at a time, for dev.plateau.InternalEager.
#include "session/eager.h"

#include <algorithm>

#include "java/jni/bridge.h"
#include "java/jni/string_codec.h"
#include "tensor/copy.h"

// Declares the static method dev.plateau.NativeEager.name.
#define PLATEAU_EAGER_JNI(result, name, ...) \
  extern "C" JNIEXPORT result JNICALL Java_dev_plateau_NativeEager_##name(JNIEnv* env, jclass, __VA_ARGS__) noexcept

namespace plateau::jni {
namespace {

using eager::Value;

struct Held : Owned {
  explicit Held(Value held) : value(std::move(held)) {}

  Value value;
};

const Value& ValueAt(jlong address) { return At<Held>(address).value; }

// For each value: its address, dtype, rank and dimensions. Java gets all of them or none.
jlongArray GiveValues(JNIEnv* env, std::span<Value> values, std::vector<int64_t> reply = {}) {
  std::vector<std::unique_ptr<Held>> held;
  reply.reserve(reply.size() + values.size() * (3 + kMaxRank));
  for (Value& value : values) {
    const Value& kept = held.emplace_back(std::make_unique<Held>(std::move(value)))->value;
    reply.insert(reply.end(), {AddressOf(held.back().get()), static_cast<int64_t>(kept.dtype()), kept.rank()});
    reply.insert(reply.end(), kept.shape().dims().begin(), kept.shape().dims().end());
  }
  jlongArray array = NewLongs(env, reply);
  for (std::unique_ptr<Held>& each : held) GiveToJava(std::move(each));
  return array;
}

jlongArray GiveValue(JNIEnv* env, Value value) { return GiveValues(env, {&value, 1}); }

// The inputs of one op. Each is the address of a value, or else a constant: 0, its dtype, the dtype in which it is
// written (int64 or float64), its length or -1 for a scalar, and its elements.
class Inputs {
 public:
  Inputs(JNIEnv* env, jlongArray layout) : numbers_(ReadLongs(env, layout)) {
    const size_t count = numbers_.size();
    numbers_.resize(2 * count);  // The second half takes the constants in their own dtypes.
    values_.reserve(count);
    for (size_t at = 0; at < count;) {
      if (const jlong address = numbers_[at++]; address != 0) {
        values_.push_back(ValueAt(address));
        continue;
      }
      const auto dtype = static_cast<DType>(numbers_[at]), written = static_cast<DType>(numbers_[at + 1]);
      const Shape shape = numbers_[at + 2] < 0 ? Shape() : Shape{numbers_[at + 2]};
      at += 3;
      values_.emplace_back(Convert(Tensor::Borrow(written, shape, numbers_.data() + at), dtype, at + count));
      at += shape.size();
    }
  }

  std::span<const Value> values() const { return values_; }

 private:
  Tensor Convert(Tensor constant, DType dtype, size_t place) {
    if (constant.dtype() == dtype) return constant;
    if (ElementSize(dtype) == 0 || ElementSize(dtype) > sizeof(int64_t)) {
      throw InvalidArgument("a number cannot stand for a {}", dtype);
    }
    Tensor converted = Tensor::Borrow(dtype, constant.shape(), numbers_.data() + place);
    eager::ConvertConstant(constant, converted);
    return converted;
  }

  std::vector<int64_t> numbers_;
  std::vector<Value> values_;
};

// For the text of an op, which is ASCII.
std::string ReadString(JNIEnv* env, jstring text) {
  std::string bytes(env->GetStringUTFLength(text), '\0');
  env->GetStringUTFRegion(text, 0, env->GetStringLength(text), bytes.data());
  return bytes;
}

}  // namespace

PLATEAU_EAGER_JNI(jlongArray, call, jlong number, jstring op, jlongArray layout) {
  return Guard(env, [&] {
    std::vector<Value> outputs = eager::Tape(number).Call(ReadString(env, op), Inputs(env, layout).values());
    return GiveValues(env, outputs);
  });
}

PLATEAU_EAGER_JNI(jlongArray, allocate, jint dtype, jlongArray dims) {
  return Guard(env, [&] {
    Tensor tensor = Tensor::Allocate(eager::ValueAccount(), static_cast<DType>(dtype), Shape(ReadLongs(env, dims)));
    return GiveValue(env, Value(std::move(tensor)));
  });
}

PLATEAU_EAGER_JNI(jobject, bytes, jlong value) {
  return Guard(env, [&] {
    const Tensor& tensor = ValueAt(value).tensor();
    if (!IsPlain(tensor.dtype())) throw InvalidArgument("the elements of {} are not plain bytes", tensor);
    return env->NewDirectByteBuffer(const_cast<std::byte*>(tensor.bytes()), JavaLength(tensor.byte_size()));
  });
}

PLATEAU_EAGER_JNI(jlongArray, decodeStrings, jlong value, jlongArray dims) {
  return Guard(env, [&] {
    const Tensor& encoded = ValueAt(value).tensor();
    const Tensor views = DecodeStrings(eager::ValueAccount(), Shape(ReadLongs(env, dims)),
                                       {reinterpret_cast<const char*>(encoded.bytes()), encoded.byte_size()});
    return GiveValue(env, Value(Copy(eager::ValueAccount(), views)));
  });
}

PLATEAU_EAGER_JNI(jlongArray, encodeStrings, jlong value) {
  return Guard(env,
               [&] { return GiveValue(env, Value(EncodeStrings(eager::ValueAccount(), ValueAt(value).tensor()))); });
}

PLATEAU_EAGER_JNI(jlongArray, watch, jlong number, jlong value, jlong key) {
  return Guard(env, [&] { return GiveValue(env, eager::Tape(number).Watch(ValueAt(value), key)); });
}

// The number of keys, the keys, and then their gradients.
PLATEAU_EAGER_JNI(jlongArray, gradients, jlong number, jlong target) {
  return Guard(env, [&] {
    std::map<int64_t, Value> by_key = eager::Tape(number).Gradients(ValueAt(target));
    std::vector<int64_t> keys{std::ssize(by_key)};
    std::vector<Value> gradients;
    for (auto& [key, gradient] : by_key) {
      keys.push_back(key);
      gradients.push_back(std::move(gradient));
    }
    return GiveValues(env, gradients, std::move(keys));
  });
}

}  // namespace plateau::jni
