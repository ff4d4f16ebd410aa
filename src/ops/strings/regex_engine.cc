#include "ops/strings/regex_engine.h"

#include <re2/re2.h>

#include "plateau/export.h"

namespace plateau::core {
namespace {

re2::StringPiece Piece(std::string_view text) { return {text.data(), text.size()}; }

class Re2Regex final : public Regex {
 public:
  explicit Re2Regex(std::string_view pattern) : re2_(Piece(pattern), RE2::Quiet) {}

  std::string_view pattern() const override { return re2_.pattern(); }
  std::string_view error() const override { return re2_.error(); }
  int capture_count() const override { return re2_.NumberOfCapturingGroups(); }

  bool FullMatch(std::string_view text) const override { return RE2::FullMatch(Piece(text), re2_); }

  bool Find(std::string_view text, size_t start, std::span<std::string_view> groups) const override {
    re2::StringPiece pieces[kMaxGroups];
    const int count = static_cast<int>(groups.size());
    if (!re2_.Match(Piece(text), start, text.size(), RE2::UNANCHORED, pieces, count)) return false;
    for (int i = 0; i < count; ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
    return true;
  }

 private:
  const RE2 re2_;
};

}  // namespace

PLATEAU_API const Regex* plateau_private_new_regex(std::string_view pattern) { return new Re2Regex(pattern); }

}  // namespace plateau::core
