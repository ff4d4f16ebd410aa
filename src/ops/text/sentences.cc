// Breaks documents into fragments that may be sentences. One ends with a run of final punctuation, and then perhaps a
// run of closing brackets and quotes. A document is a list of tokens, or in the second version a list of bytes.
#include <algorithm>

#include "ops/strings/each_string.h"
#include "ops/text/characters.h"

namespace plateau::core {
namespace {

// What starts at one place of a document.
struct Item {
  bool ends_fragment() const { return is_final || is_emoticon || is_acronym; }
  bool is_plain_punctuation() const { return is_final && !is_ellipsis && !is_emoticon; }

  int64_t size = 1;
  bool is_final = false;
  bool is_ellipsis = false;
  bool is_emoticon = false;
  bool is_acronym = false;
  bool is_closing = false;
  bool is_opening = false;
};

Item ItemOfCharacter(int32_t code_point) {
  const CharacterTraits traits = TraitsOf(code_point);
  return {.is_final = (traits & kEndsSentence) != 0,
          .is_ellipsis = code_point == U'…',
          .is_closing = (traits & kClosesSentence) != 0,
          .is_opening = (traits & kIsOpeningBracket) != 0};
}

constexpr Item kThreeDots = {.is_final = true, .is_ellipsis = true, .is_closing = true};

enum Property { kHasFinalPunctuation = 1, kHasSeveral = 2, kHasBracket = 4, kIsInBrackets = 8 };

struct Fragment {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t properties = 0;
  int64_t punctuation = -1;      // Where the final punctuation starts.
  int64_t punctuation_end = -1;  // Where the closing run starts.
};

Fragment FindFragment(int64_t begin, int64_t size, Callback<Item(int64_t)> item_at) {
  Pace pace;
  int64_t at = begin;
  const auto skip_while = [&](Callback<bool(const Item&)> skips) {
    for (Item item; at < size && skips(item = item_at(at)); pace.Step(8)) at += item.size;
  };
  skip_while([](const Item& item) { return !item.ends_fragment(); });
  if (at == size) return {begin, size};
  Fragment fragment{.begin = begin, .properties = kHasFinalPunctuation, .punctuation = at};
  at += item_at(at).size;
  skip_while([&](const Item& item) {
    if (item.is_plain_punctuation()) fragment.properties |= kHasSeveral;
    return item.is_final || item.is_emoticon;
  });
  fragment.punctuation_end = at;
  skip_while([](const Item& item) { return item.is_closing || item.is_emoticon; });
  if (at > fragment.punctuation_end) fragment.properties |= kHasBracket;
  fragment.end = at;
  return fragment;
}

// The punctuation that counts comes after the last ellipsis or emoticon, unless that ends the run. `lag` is how far
// before a place to look for one.
void SkipPauses(Fragment& fragment, int64_t size, int64_t lag, Callback<Item(int64_t)> item_at) {
  Pace pace;
  for (int64_t at = fragment.punctuation_end; at > fragment.punctuation; --at, pace.Step(8)) {
    const Item item = at - lag < size ? item_at(at - lag) : Item();
    if (!item.is_ellipsis && !item.is_emoticon) continue;
    if (at < fragment.punctuation_end) fragment.punctuation = at;
    return;
  }
}

void SetOutputs(KernelContext& c, std::span<const Fragment> fragments) {
  int output = 0;
  for (const auto field : {&Fragment::begin, &Fragment::end, &Fragment::properties, &Fragment::punctuation}) {
    PacedTransform(fragments, c.Output<int64_t>(output++, {std::ssize(fragments)}).begin(),
                   [&](const Fragment& fragment) { return fragment.*field; });
  }
}

Item ItemOfToken(std::string_view word, int64_t properties, Encoding encoding) {
  constexpr int64_t kEmoticon = 0x80, kAcronym = 0x100;
  if (word.empty()) throw Internal("token_word: a token is empty");
  const std::string_view text = word.substr(ReadByteOrderMark(encoding, word));
  const Decoded first = text.empty() ? Decoded() : Decode(encoding, text);
  Item item = word == "..." ? kThreeDots : first.size == text.size() ? ItemOfCharacter(first.code_point) : Item();
  item.is_emoticon = (properties & kEmoticon) != 0;
  item.is_acronym = (properties & kAcronym) != 0 && word.ends_with('.');
  return item;
}

void BreakTokens(int64_t size, Callback<Item(int64_t)> item_at, ChargedVector<Fragment>& fragments) {
  bool bracket_starts_fragment = false;  // Of the last opening one.
  for (int64_t begin = 0; begin < size; begin = fragments.back().end) {
    Fragment fragment = FindFragment(begin, size, item_at);
    for (const int64_t at : Paced(begin, fragment.end)) {
      if (item_at(at).is_opening) bracket_starts_fragment = at == begin;
    }
    if ((fragment.properties & kHasBracket) != 0 && bracket_starts_fragment) fragment.properties |= kIsInBrackets;
    SkipPauses(fragment, size, 1, item_at);
    fragments.push_back(fragment);
    CountWork(32);
  }
}

Kernel PrepareBreakTokens(const Attrs& attrs) {
  attrs.Choice("errors", {"strict", "replace", "ignore"});
  return [encoding = ParseEncoding(attrs.Text("input_encoding"))](KernelContext& c) {
    const std::span<const int64_t> lengths = c.Input(0, "row_lengths", 1).Values<int64_t>();
    std::span<const String> words = c.Input(3, "token_word", 1).Values<String>();
    std::span<const int64_t> properties = c.Input(4, "token_properties", 1).Values<int64_t>();
    for (const int input : {1, 2, 4}) {
      if (c.Input(input).shape() != c.Input(3).shape())
        throw InvalidArgument("expected offsets and properties for {} tokens, got {}", words.size(), c.Input(input));
    }
    ChargedVector<Fragment> fragments(c.account());
    int64_t* count = c.Output<int64_t>(4, {std::ssize(lengths)}).data();
    for (const int64_t length : Paced(lengths)) {
      if (length < 0 || length > std::ssize(words))
        throw InvalidArgument("row_lengths: expected at most the {} tokens that are left, got {}", words.size(),
                              length);
      const int64_t before = std::ssize(fragments);
      BreakTokens(
          length, [&](int64_t at) { return ItemOfToken(words[at], properties[at], encoding); }, fragments);
      *count++ = std::ssize(fragments) - before;
      words = words.subspan(length);
      properties = properties.subspan(length);
    }
    if (!words.empty()) throw InvalidArgument("row_lengths: they leave out {} tokens", words.size());
    SetOutputs(c, fragments);
  };
}

// Those that TensorFlow Text finds, sorted.
constexpr std::string_view kEmoticons[] = {
    "#-)",  "(=^..^=)", "(=^.^=)", "(]:{", "*)",   "*-)",  "-<@%",  "-_-",    "0:)",     "0:-)", "0;^)", "3:-)",
    "8'(",  "8-)",      ":#",      ":$",   ":&",   ":'(",  ":')",   ":'-(",   ":'-)",    ":(",   ":(:)", ":)",
    ":*",   ":-#",      ":-&",     ":-(",  ":-)",  ":-))", ":-)))", ":-))))", ":-)))))", ":-*",  ":-,",  ":-.",
    ":-/",  ":-<",      ":-D",     ":-J",  ":-O",  ":-P",  ":-S",   ":-[",    ":-\\",    ":-c",  ":-o",  ":-p",
    ":-s",  ":-|",      ":-||",    ":/",   ":3",   ":<",   ":>",    ":@",     ":D",      ":O",   ":P",   ":S",
    ":X)",  ":[",       ":\\",     ":]",   ":^)",  ":^*",  ":c",    ":o",     ":o)",     ":p",   ":s",   ":{",
    ":|",   ":}",       ";(",      ";)",   ";*",   ";-)",  ";-*=(", ";-P",    ";-]",     ";-p",  ";P",   ";]",
    ";^)",  ";_;",      ";p",      "<3",   "<\\3", "='(",  "=)",    "=/",     "=D",      "=O",   "=P",   "=\\",
    "=]",   "=^_^=",    "=o",      "=p",   "=|",   ">.<",  ">:(",   ">:)",    ">:-(",    ">:-)", ">:/",  ">:O",
    ">:P",  ">:[",      ">:\\",    ">;)",  ">=(",  ">_<",  ">_>^",  "B)",     "B-)",     "D:",   "D:<",  "DX",
    "O.O",  "O:-)",     "O=)",     "T_T",  "X(",   "X-(",  "X-O",   "X-o",    "XD",      "^<_<", "^_^",  "o.o",
    "o_o;", "u_u",      "x_x",     "|-O",  "|;-)", "}:)",  "}:-)",  "}=)",    "~@~"};

// The size of the longest that `text` starts with, or 0.
int64_t EmoticonSize(std::string_view text) {
  size_t size = 0;
  for (const std::string_view emoticon :
       std::ranges::equal_range(kEmoticons, text[0], {}, [](std::string_view one) { return one[0]; })) {
    if (text.starts_with(emoticon)) size = emoticon.size();
  }
  return static_cast<int64_t>(size);
}

// Such as "U.S.", or else 0.
int64_t AcronymSize(std::string_view text) {
  size_t size = 0;
  while (size + 1 < text.size() && text[size] >= 'A' && text[size] <= 'Z' && text[size + 1] == '.') size += 2;
  if (size > 2) CountWork(static_cast<int64_t>(size));
  return size > 2 ? static_cast<int64_t>(size) : 0;
}

Item ItemOfText(std::string_view text) {
  if (const int64_t size = EmoticonSize(text)) return {.size = size, .is_emoticon = true};
  const Decoded first = CharacterAt(text, 0);
  const bool is_three_dots = text.starts_with("...");
  Item item = is_three_dots ? kThreeDots : ItemOfCharacter(first.code_point);
  item.size = is_three_dots ? 3 : first.size;
  return item;
}

Fragment FindFragmentOfText(std::string_view text, int64_t begin) {
  const auto item_at = [&](int64_t at) { return ItemOfText(text.substr(at)); };
  bool starts_with_acronym = false;
  int64_t first_ending = INT64_MAX;
  Fragment fragment = FindFragment(begin, std::ssize(text), [&](int64_t at) {
    Item item = item_at(at);
    if (const int64_t size = at > first_ending || item.is_emoticon ? 0 : AcronymSize(text.substr(at))) {
      item = {.size = size, .is_acronym = true};
      starts_with_acronym = true;
    }
    if (item.ends_fragment()) first_ending = std::min(first_ending, at);
    return item;
  });
  if (starts_with_acronym) fragment.properties |= kHasSeveral;  // Its full stops count.
  SkipPauses(fragment, std::ssize(text), 0, item_at);
  return fragment;
}

void BreakTexts(KernelContext& c) {
  const std::span<const String> texts = c.Input(0, "doc", 1).Values<String>();
  const std::span<int64_t> counts = c.Output<int64_t>(4, {std::ssize(texts)});
  ChargedVector<Fragment> fragments(c.account());
  ForEachString(texts, [&](int64_t row, std::string_view text) {
    const int64_t before = std::ssize(fragments);
    Pace pace;
    for (int64_t at = 0; at < std::ssize(text); pace.Step(8)) {
      // TensorFlow Text skips only the first byte of a space.
      const bool is_space = (TraitsOf(CharacterAt(text, at).code_point) & kIsWhitespace) != 0;
      at = is_space ? at + 1 : fragments.emplace_back(FindFragmentOfText(text, at)).end;
    }
    counts[row] = std::ssize(fragments) - before;
  });
  SetOutputs(c, fragments);
}

constexpr OpDef kOps[] = {
    {"SentenceFragments",
     "row_lengths: int64, token_start: int64, token_end: int64, token_word: string, token_properties: int64 -> "
     "fragment_start: int64, fragment_end: int64, fragment_properties: int64, terminal_punc_token: int64, "
     "output_row_lengths: int64; input_encoding, errors = 'replace', replacement_char = 65533, "
     "replace_control_characters = false",
     PrepareBreakTokens},
    {"SentenceFragmentsV2",
     "doc: string -> fragment_start: int64, fragment_end: int64, fragment_properties: int64, "
     "terminal_punc_token: int64, output_row_lengths: int64",
     Plain<BreakTexts>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
