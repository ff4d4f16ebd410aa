// BERT's normalisation as a table, which the model brings: each character stays, or becomes a short text.
#include <algorithm>

#include "ops/strings/each_string.h"
#include "ops/text/characters.h"
#include "ops/text/darts_trie.h"

namespace plateau::core {
namespace {

class CharacterMap {
 public:
  explicit CharacterMap(const FlatTable& model)
      : trie_(model.Array<uint32_t>(kTrie)),
        root_(trie_.At(0)),
        zero_entry_(model.Scalar<int32_t>(kZeroEntry)),
        pool_(model.Bytes(kPool)) {}

  std::string_view Map(std::string_view character) const {
    DartsTrie::Node node = root_;
    const int32_t entry = character[0] == '\0'                              ? zero_entry_
                          : trie_.Walk(node, character) && node.has_value() ? trie_.ValueOf(node)
                                                                            : 0;
    if ((entry & kChanges) == 0) return character;
    const size_t size = entry & kLongestText, offset = (entry & (kChanges - 1)) >> 6;
    if (size == 0) return {};
    if (offset + size > pool_.size()) ThrowDamagedTokenizer("a replacement is past the end of its pool");
    return {pool_.data() + offset, size};
  }

  // An entry has this bit if the character changes. Below it are the offset and the size of its text in the pool.
  static constexpr int32_t kChanges = 1 << 30;
  static constexpr int32_t kLongestText = 63;

 private:
  enum Field { kTrie = 1, kZeroEntry, kPool };

  DartsTrie trie_;
  DartsTrie::Node root_;
  int32_t zero_entry_;
  std::string_view pool_;
};

Kernel PrepareNormalize(const Attrs& attrs) {
  return [gives_offsets = attrs.Bool("get_offsets")](KernelContext& c) {
    const CharacterMap map{FlatTable(c.Input(1))};
    const int64_t rows = c.Input(0, "input_values", 1).size();
    int64_t* split = c.ZeroOutput(2, DType::kInt64, {rows + 1}).MutableValues<int64_t>().data();
    ChargedVector<int64_t> offsets(c.account());
    ChargedVector<char> out(c.account());
    // What each ASCII character has been seen to become, if that is one byte and not zero.
    char ascii[256] = {};
    MapStrings(c, [&](std::string_view text) {
      size_t size = 0;
      const auto make_room = [&](size_t more) {
        if (out.size() < size + more) out.resize(2 * (size + more));
      };
      make_room(text.size());
      Pace pace;
      for (size_t at = 0; at < text.size(); pace.Step()) {
        const auto byte = static_cast<uint8_t>(text[at]);
        if (ascii[byte] != 0 && !gives_offsets) {
          out[size++] = ascii[byte];
          ++at;
          continue;
        }
        const std::string_view character(text.data() + at, CharacterAt(text, at).size), mapped = map.Map(character);
        if (byte < 0x80 && mapped.size() == 1) ascii[byte] = mapped[0];
        make_room(mapped.size() + text.size() - at);
        for (const char mapped_byte : mapped) out[size++] = mapped_byte;
        for (size_t i = 0; gives_offsets && i < mapped.size(); ++i)
          offsets.push_back(static_cast<int64_t>(mapped.data() == character.data() ? at + i : at));
        at += character.size();
      }
      if (gives_offsets) offsets.push_back(std::ssize(text));
      *++split = std::ssize(offsets);
      return std::string_view(out.data(), size);
    });
    c.SetVectorOutput<int64_t>(1, offsets);
  };
}

constexpr OpDef kOps[] = {
    {"FastBertNormalize",
     "input_values: string, fast_bert_normalizer_model: uint8 -> output_values: string, output_offsets: int64, "
     "output_row_splits: int64; get_offsets = false",
     PrepareNormalize},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
