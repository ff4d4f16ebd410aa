// Regular expressions, in RE2's syntax.
#include <algorithm>
#include <array>

#include "base/mutex.h"
#include "ops/shape_rules.h"
#include "ops/strings/compiled_regex.h"
#include "ops/strings/each_string.h"
#include "ops/strings/utf.h"

namespace plateau::core {
namespace {

// Gives a kernel its expression. One that comes as an input is nearly always a constant, so the last is kept.
class RegexSource {
 public:
  explicit RegexSource(const Attrs& attrs) {
    if (attrs.Has("pattern")) regex_ = CompileRegex(attrs.Text("pattern"));
  }

  std::shared_ptr<const RE2> Get(const KernelContext& c) {
    if (c.input_count() == 1) return regex_;
    const std::string_view pattern = c.Scalar<String>(1, "pattern");
    const std::lock_guard lock(mutex_);
    if (!regex_ || regex_->pattern() != pattern) regex_ = CompileCharged(c.run().AccountFor(Use::kPlans), pattern);
    return regex_;
  }

 private:
  Mutex mutex_;
  std::shared_ptr<const RE2> regex_;
};

// The highest group that a rewrite names, such as 2 for `\2-\1`.
int HighestGroup(std::string_view rewrite) {
  int highest = 0;
  for (size_t i = 0; i + 1 < rewrite.size(); ++i) {
    if (rewrite[i] != '\\') continue;
    if (const char escaped = rewrite[++i]; escaped >= '0' && escaped <= '9') highest = std::max(highest, escaped - '0');
  }
  return highest;
}

// RE2's Replace and GlobalReplace, but into charged memory: a result can be the product of two inputs' sizes.
class Replacer {
 public:
  Replacer(const Run& run, const RE2& regex, std::string_view rewrite, bool global)
      : regex_(regex),
        rewrite_(rewrite),
        global_(global),
        group_count_(1 + HighestGroup(rewrite)),
        out_(run.account()) {}

  std::string_view Replace(std::string_view text) {
    if (group_count_ > 1 + regex_.NumberOfCapturingGroups()) return text;
    out_.clear();
    size_t done = 0, last_end = std::string_view::npos;
    while (Find(text, done)) {
      CountWork(32);
      const size_t begin = groups_[0].data() - text.data();
      out_.append(text.substr(done, begin - done));
      done = begin + groups_[0].size();
      if (done == last_end) {
        // An empty match may not touch the previous one, so move on by a character.
        if (done == text.size()) break;
        const Decoded next = DecodeUtf8(text.substr(done));
        out_.append(text.substr(done, next.valid ? next.size : 1));
        done += next.valid ? next.size : 1;
        continue;
      }
      if (!AppendRewrite() && !global_) return text;
      last_end = done;
      if (!global_) break;
    }
    return last_end == std::string_view::npos ? text : out_.append(text.substr(done));
  }

 private:
  bool Find(std::string_view text, size_t start) {
    const ForkHold hold;
    return regex_.Match(RegexText(text), start, text.size(), RE2::UNANCHORED, groups_, group_count_);
  }

  // Stops, and returns false, at an escape that is neither a group nor a backslash.
  bool AppendRewrite() {
    for (size_t i = 0; i < rewrite_.size(); ++i) {
      if (rewrite_[i] == '\\') {
        const char escaped = ++i < rewrite_.size() ? rewrite_[i] : '\0';
        if (escaped >= '0' && escaped <= '9') {
          const re2::StringPiece group = groups_[escaped - '0'];
          out_.append(std::string_view(group.data(), group.size()));
          continue;
        }
        if (escaped != '\\') return false;
      }
      out_.push_back(rewrite_[i]);
    }
    return true;
  }

  const RE2& regex_;
  std::string_view rewrite_;
  bool global_;
  int group_count_;
  re2::StringPiece groups_[10];  // A rewrite names a group by one digit.
  ChargedString out_;
};

// Whether the pattern is plainly one set of ASCII characters, such as `[,.\]a-z]`.
bool IsAsciiSet(std::string_view pattern) {
  if (pattern.size() < 3 || pattern.front() != '[' || pattern[1] == '^' || pattern.back() != ']') return false;
  static constexpr std::string_view kPunctuation = R"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
  for (size_t i = 1; i + 1 < pattern.size(); ++i) {
    const auto byte = static_cast<uint8_t>(pattern[i]);
    if (byte >= 0x80 || byte == '[' || byte == ']') return false;
    if (byte == '\\' && kPunctuation.find(pattern[++i]) == std::string_view::npos) return false;
  }
  return true;
}

// Text models strip punctuation this way, and a table does it many times faster than a search.
Kernel PrepareDeleteBytes(const RE2& set) {
  std::array<bool, 256> deleted = {};
  const ForkHold hold;
  for (int byte = 0; byte < 0x80; ++byte) deleted[byte] = RE2::FullMatch(std::string(1, static_cast<char>(byte)), set);
  return [deleted](KernelContext& c) {
    std::span<char> room;
    MapStrings(c, [&](std::string_view text) {
      if (text.size() > room.size()) room = c.Scratch<char>(2 * std::ssize(text));
      char* next = room.data();
      for (const char byte : text) {
        *next = byte;
        next += !deleted[static_cast<uint8_t>(byte)];
      }
      return std::string_view(room.data(), next);
    });
  };
}

Kernel PrepareReplace(const Attrs& attrs) {
  if (attrs.Has("pattern") && IsAsciiSet(attrs.Text("pattern")) && attrs.Text("rewrite").empty() &&
      attrs.Bool("replace_global")) {
    return PrepareDeleteBytes(*CompileRegex(attrs.Text("pattern")));
  }
  return [source = std::make_unique<RegexSource>(attrs), rewrite = attrs.Has("rewrite") ? attrs.Text("rewrite") : "",
          global = attrs.Bool("replace_global")](KernelContext& c) {
    const std::shared_ptr<const RE2> regex = source->Get(c);
    Replacer replacer(c.run(), *regex, c.input_count() > 1 ? c.Scalar<String>(2, "rewrite").view() : rewrite, global);
    MapStrings(c, [&](std::string_view text) { return replacer.Replace(text); });
  };
}

Kernel PrepareFullMatch(const Attrs& attrs) {
  return [source = std::make_unique<RegexSource>(attrs)](KernelContext& c) {
    const std::shared_ptr<const RE2> regex = source->Get(c);
    MapStringsTo<bool>(c, [&](std::string_view text) {
      const ForkHold hold;
      return RE2::FullMatch(RegexText(text), *regex);
    });
  };
}

constexpr OpDef kOps[] = {
    {"RegexReplace", "input: string, pattern: string, rewrite: string -> output: string; replace_global = true",
     PrepareReplace, kPure, shapes::Like<0>},
    {"StaticRegexReplace", "input: string -> output: string; pattern, rewrite, replace_global = true", PrepareReplace,
     kPure, shapes::Like<0>},
    {"RegexFullMatch", "input: string, pattern: string -> output: bool", PrepareFullMatch, kPure, shapes::Like<0>},
    {"StaticRegexFullMatch", "input: string -> output: bool; pattern", PrepareFullMatch, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
