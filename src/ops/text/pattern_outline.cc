#include "ops/text/pattern_outline.h"

#include <algorithm>
#include <optional>

#include "ops/text/characters.h"

namespace plateau::core {
namespace {

using Kind = Alternatives::Kind;

// A longer pattern is a list of words, which gains nothing here.
constexpr size_t kLongestPattern = 4 << 10;

bool IsAmong(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

size_t EscapeSize(std::string_view text) {
  if (text.size() < 3 || !IsAmong(text[1], "pPx")) return 2;
  if (text[2] == '{') return std::min(text.find('}'), text.size()) + 1;
  return text[1] == 'x' ? 4 : 3;
}

// The size of the class, the escape or the character that `text` starts with, or 0 if that is in doubt.
size_t ItemSize(std::string_view text) {
  if (text.starts_with("\\Q")) return 0;
  if (text[0] == '\\') return std::min(EscapeSize(text), text.size());
  if (text[0] != '[') return ClaimedSizeAt(text, 0);
  size_t end = text.starts_with("[^") ? 2 : 1;
  // A bracket that comes first is a member.
  for (const size_t first = end; end < text.size() && (text[end] != ']' || end == first);) {
    const std::string_view rest = text.substr(end);
    if (rest.starts_with("[:") && rest.find(":]") != std::string_view::npos) return 0;
    end += rest[0] == '\\' ? 2 : 1;
  }
  return end < text.size() ? end + 1 : 0;
}

bool MatchesOneCharacter(std::string_view item) {
  if (item[0] != '\\') return !IsAmong(item[0], "()^$*+?{");
  return item.size() > 1 && IsAmong(item[1], R"(dDsSwWpPxafnrtv !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)");
}

// The alternatives of a group's body. There are none if its brackets do not pair up.
std::vector<std::string_view> SplitAlternatives(std::string_view body) {
  std::vector<std::string_view> alternatives;
  int depth = 0;
  size_t begin = 0;
  for (size_t at = 0, size = 0; at < body.size(); at += size) {
    size = ItemSize(body.substr(at));
    depth += (body[at] == '(') - (body[at] == ')');
    if (size == 0 || depth < 0) return {};
    if (body[at] != '|' || depth > 0) continue;
    alternatives.push_back(body.substr(begin, at - begin));
    begin = at + 1;
  }
  alternatives.push_back(body.substr(begin));
  return alternatives;
}

std::optional<Alternatives> Classify(std::string_view alternative) {
  if (alternative.empty()) return std::nullopt;
  const std::string_view first = alternative.substr(0, ItemSize(alternative)), rest = alternative.substr(first.size());
  if (first.empty() || !MatchesOneCharacter(first)) return std::nullopt;
  if (!rest.empty() && IsAmong(rest[0], "?*{")) return std::nullopt;
  return Alternatives{rest.empty() ? Kind::kOneCharacter : rest == "+" ? Kind::kRun : Kind::kOther, std::string(first)};
}

}  // namespace

PatternOutline OutlinePattern(std::string_view pattern) {
  if (pattern.size() > kLongestPattern || !pattern.starts_with('(') || pattern.starts_with("(?") ||
      !pattern.ends_with(')')) {
    return {};
  }
  const std::vector<std::string_view> texts = SplitAlternatives(pattern.substr(1, pattern.size() - 2));
  PatternOutline outline{.is_one_group = !texts.empty()};
  // A flag reaches into later alternatives.
  if (pattern.find("(?") != std::string_view::npos) return outline;
  std::vector<Alternatives> all;
  for (const std::string_view text : texts) {
    std::optional<Alternatives> next = Classify(text);
    if (!next) return outline;
    if (!all.empty() && all.back().kind == next->kind && next->kind != Kind::kRun) {
      all.back().first.append("|").append(next->first);
    } else {
      all.push_back(std::move(*next));
    }
  }
  outline.alternatives = std::move(all);
  return outline;
}

}  // namespace plateau::core
