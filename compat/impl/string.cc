// TF_TString. TensorFlow's headers also have inline forms of these, which callers mix with ours, so text on the heap
// comes from plain malloc and is laid out as theirs is.
#include "tensor/string.h"

#include <cstdlib>
#include <cstring>

#include "compat/impl/entry_points.h"

namespace plateau::compat {
namespace {

struct HeapString {
  uint64_t tagged_size;
  size_t capacity;  // Without the final zero.
  char* text;
};
static_assert(sizeof(HeapString) == sizeof(String));
static_assert(sizeof(TF_TString) == sizeof(String));
static_assert(alignof(TF_TString) == alignof(String));

String& AsString(TF_TString* string) { return *reinterpret_cast<String*>(string); }
const String& AsString(const TF_TString* string) { return *reinterpret_cast<const String*>(string); }

HeapString HeapPart(const TF_TString* string) {
  HeapString heap{};
  if (AsString(string).form() == String::Form::kHeap) std::memcpy(&heap, string, sizeof(heap));
  return heap;
}

// Moves from kHalf to 2 * kHalf bytes. Both ends are read before either is written.
template <size_t kHalf>
void MoveEnds(char* to, const char* from, size_t size) {
  char head[kHalf], tail[kHalf];
  std::memcpy(head, from, kHalf);
  std::memcpy(tail, from + size - kHalf, kHalf);
  std::memcpy(to, head, kHalf);
  std::memcpy(to + size - kHalf, tail, kHalf);
}

// As memmove for up to 32 bytes, where the call would cost more than the move.
void MoveShortText(char* to, const char* from, size_t size) {
  if (size >= 16) return MoveEnds<16>(to, from, size);
  if (size >= 8) return MoveEnds<8>(to, from, size);
  if (size >= 4) return MoveEnds<4>(to, from, size);
  if (size >= 2) return MoveEnds<2>(to, from, size);
  if (size == 1) *to = *from;
}

}  // namespace

void TF_StringInit(TF_TString* string) noexcept { std::memset(string, 0, sizeof(String)); }

void TF_StringCopy(TF_TString* string, const char* text, size_t size) noexcept {
  char* const old_text = HeapPart(string).text;  // Freed last, since `text` may lie in it.
  if (size <= String::kInlineCapacity) {
    MoveShortText(reinterpret_cast<char*>(string) + 1, text, size);
    AsString(string).MakeInline(size);
  } else if (auto* copy = static_cast<char*>(std::malloc(size + 1))) {
    std::memcpy(copy, text, size);
    copy[size] = '\0';
    const HeapString heap{size << 2 | static_cast<uint64_t>(String::Form::kHeap), size, copy};
    std::memcpy(string, &heap, sizeof(heap));
  } else {
    TF_StringInit(string);  // The API has no way to report it.
  }
  if (old_text != nullptr) std::free(old_text);
}

void TF_StringAssignView(TF_TString* string, const char* text, size_t size) noexcept {
  TF_StringDealloc(string);
  AsString(string).MakeView(text, size);
}

const char* TF_StringGetDataPointer(const TF_TString* string) noexcept { return AsString(string).view().data(); }

TF_TString_Type TF_StringGetType(const TF_TString* string) noexcept {
  return static_cast<TF_TString_Type>(AsString(string).form());
}

size_t TF_StringGetSize(const TF_TString* string) noexcept { return AsString(string).view().size(); }

size_t TF_StringGetCapacity(const TF_TString* string) noexcept {
  return AsString(string).form() == String::Form::kInline ? String::kInlineCapacity : HeapPart(string).capacity;
}

// Leaves the string empty, so that a second call does no harm.
void TF_StringDealloc(TF_TString* string) noexcept {
  if (AsString(string).form() != String::Form::kHeap) return;
  std::free(HeapPart(string).text);
  TF_StringInit(string);
}

}  // namespace plateau::compat
