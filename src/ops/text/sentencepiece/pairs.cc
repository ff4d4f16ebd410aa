#include "ops/text/sentencepiece/pairs.h"

#include <algorithm>

#include "ops/random/draws.h"
#include "ops/text/characters.h"

namespace plateau::core {

// Puts on the agenda the join of a symbol with the next, if they spell a piece.
void PairJoiner::Consider(std::string_view text, int32_t begin) {
  const Symbol& left = symbols_[begin];
  if (left.end == std::ssize(text) || left.node == kNowhere || left.is_fixed) return;
  const Symbol& right = symbols_[left.end];
  PieceTrie::Node node = left.node;
  if (right.is_fixed || !model_.trie().Walk(node, text.substr(left.end, right.end - left.end))) return;
  const int32_t id = model_.trie().IdOf(node);
  if (id == PieceTrie::kNoId) return;
  if (model_.piece(id).role == SentencePieceModel::Role::kUnused) left_sizes_[id] = left.end - begin;
  agenda_.push_back({model_.piece(id).score, begin, right.end, node});
  std::push_heap(agenda_.begin(), agenda_.end());
}

void PairJoiner::AddCuts(std::string_view text, int32_t begin, Cuts& cuts) {
  const Symbol& symbol = symbols_[begin];
  if (symbol.node != kNowhere && !model_.has_unused_pieces() && !model_.has_hidden_pieces()) {
    if (const int32_t id = model_.trie().IdOf(symbol.node); id != PieceTrie::kNoId)
      return cuts.push_back({symbol.end, id});
  }
  for (pending_ends_.assign(1, symbol.end); !pending_ends_.empty();) {
    const int32_t end = pending_ends_.back(), id = model_.IdOf(text.substr(begin, end - begin));
    CountWork(end - begin);
    if (model_.has_unused_pieces() && left_sizes_[id] > 0) {
      pending_ends_.push_back(begin + left_sizes_[id]);
    } else {
      cuts.push_back({end, id});
      pending_ends_.pop_back();
      begin = end;
    }
  }
}

void PairJoiner::Split(std::string_view text, float dropout, PhiloxWords& random, Cuts& cuts) {
  const auto size = static_cast<int32_t>(text.size());
  if (model_.has_unused_pieces()) left_sizes_.resize(model_.size());
  symbols_.resize(text.size());
  agenda_.clear();
  Pace pace;
  for (int32_t begin = 0, previous = -1; begin < size; begin = symbols_[previous].end, pace.Step(16)) {
    const size_t fixed = model_.FixedPrefix(text.substr(begin)),
                 length = fixed > 0 ? fixed : ClaimedSizeAt(text, begin);
    PieceTrie::Node node = PieceTrie::kRoot;
    if (!model_.trie().Walk(node, text.substr(begin, length))) node = kNowhere;
    symbols_[begin] = {previous, static_cast<int32_t>(begin + length), node, fixed > 0};
    if (previous >= 0) Consider(text, previous);
    previous = begin;
  }
  for (; !agenda_.empty(); pace.Step(32)) {
    std::pop_heap(agenda_.begin(), agenda_.end());
    const Join join = agenda_.back();
    agenda_.pop_back();
    Symbol& left = symbols_[join.begin];
    const bool is_stale = left.end == 0 || left.end == size || symbols_[left.end].end != join.end;
    if (is_stale || (dropout > 0 && UnitFloat(random.Next()) < dropout)) continue;
    symbols_[left.end].end = 0;
    left.end = join.end;
    left.node = join.node;
    if (join.end < size) symbols_[join.end].previous = join.begin;
    if (left.previous >= 0) Consider(text, left.previous);
    Consider(text, join.begin);
  }
  cuts.clear();
  for (int32_t begin = 0; begin < size; begin = symbols_[begin].end, pace.Step()) AddCuts(text, begin, cuts);
}

}  // namespace plateau::core
