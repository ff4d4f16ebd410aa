// Unicode's normal forms, with the results and the offsets that TensorFlow Text gets from ICU.
#pragma once

#include <cstdint>
#include <string_view>

#include "memory/charged_containers.h"
#include "ops/text/characters.h"

namespace plateau::core {

// kFolded is NFKC_Casefold.
enum class NormalForm : uint8_t { kNfd, kNfkd, kNfc, kNfkc, kFolded };

// Some bytes of a text, and those that they became.
struct Rewrite {
  int64_t source_end;
  int64_t begin;
  int64_t end;
};

class Normalizer {
 public:
  // Borrows the account.
  Normalizer(const Account& account, NormalForm form);

  // The result lasts until the next call. `rewrites` may be null; otherwise it gets each change, in order.
  std::string_view Normalize(std::string_view text, ChargedVector<Rewrite>* rewrites = nullptr);

 private:
  struct Part {
    int32_t code_point;
    int32_t combining_class;
    int64_t place;  // Keeps the order of marks of one class.
  };

  bool JoinsNext(int32_t code_point) const { return joins_next_ == 0 || (TraitsOf(code_point) & joins_next_) != 0; }
  bool IsWholeSyllable() const;
  bool Decompose(int32_t code_point);
  size_t DecomposeRest(std::string_view text, size_t at, int32_t last);
  void SortMarks();
  void Compose();

  const NormalForm form_;
  const bool composes_;
  const CharacterTraits changed_;
  const CharacterTraits attaches_;  // Of a character that may interact with the one before it.
  const CharacterTraits joins_next_;
  ChargedVector<Part> parts_;  // Of the stretch that is being normalised.
  ChargedString stretch_;
  ChargedString out_;
};

}  // namespace plateau::core
