#include "ops/text/sentencepiece/unigram.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "ops/random/draws.h"
#include "ops/text/characters.h"

namespace plateau::core {
namespace {

using Role = SentencePieceModel::Role;

float UnknownScore(const SentencePieceModel& model) { return model.lowest_score() - 10; }

// A fixed piece outscores any normal pieces that spell it.
double ScoreOf(const SentencePieceModel& model, const SentencePieceModel::Piece& piece, size_t length) {
  return piece.role == Role::kFixed ? static_cast<float>(length) * model.highest_score() - 0.1 : piece.score;
}

double LogSum(double a, double b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

void UnigramSplitter::Split(std::string_view text, Cuts& cuts) {
  best_.assign(text.size() + 1, {});
  const float unknown_score = UnknownScore(model_);
  Pace pace;
  for (size_t begin = 0, character = 0; begin < text.size(); begin += character, pace.Step(8)) {
    character = ClaimedSizeAt(text, begin);
    const float so_far = best_[begin].score;
    const auto offer = [&](int32_t id, size_t size, double total) {
      Arrival& arrival = best_[begin + size];
      if (arrival.begin < 0 || total > arrival.score)
        arrival = {static_cast<float>(total), static_cast<int32_t>(begin), id};
    };
    bool is_known = false;
    model_.trie().ForEachPrefix({text.data() + begin, text.size() - begin}, [&](int32_t id, size_t size) {
      const SentencePieceModel::Piece& piece = model_.piece(id);
      if (piece.role == Role::kUnused) return;
      offer(id, size, ScoreOf(model_, piece, size) + so_far);
      is_known |= size == character;
    });
    if (!is_known) offer(model_.unknown_id(), character, unknown_score + so_far);
  }
  cuts.clear();
  for (auto end = static_cast<int32_t>(text.size()); end > 0; end = best_[end].begin)
    cuts.push_back({end, best_[end].id});
  std::ranges::reverse(cuts);
}

Lattice::Lattice(const SentencePieceModel& model, const Account& account, std::string_view text)
    : account_(account), edges_(account), first_into_(text.size() + 2, account) {
  const auto add = [&](size_t begin, size_t end, int32_t id, double score) {
    if (edges_.size() == INT32_MAX) throw ResourceExhausted("the text has too many ways to be split");
    edges_.push_back({static_cast<int32_t>(begin), static_cast<int32_t>(end), id, static_cast<float>(score)});
    ++first_into_[end + 1];
  };
  add(0, 0, 0, 0);
  Pace pace;
  for (size_t begin = 0; begin < text.size(); begin += ClaimedSizeAt(text, begin), pace.Step(16)) {
    size_t end = begin, characters = 0;
    bool is_known = false;
    model.trie().ForEachPrefix(text.substr(begin), [&](int32_t id, size_t size) {
      for (; end < begin + size; ++characters) end += ClaimedSizeAt(text, end);
      if (model.piece(id).role == Role::kUnused) return;
      add(begin, end, id, ScoreOf(model, model.piece(id), characters));
      is_known |= characters == 1;
    });
    if (!is_known) add(begin, begin + ClaimedSizeAt(text, begin), model.unknown_id(), UnknownScore(model));
  }
  PacedSort(edges_.begin(), edges_.end(),
            [](const Edge& a, const Edge& b) { return std::tie(a.end, a.begin) < std::tie(b.end, b.begin); });
  std::partial_sum(first_into_.begin(), first_into_.end(), first_into_.begin());
  edges_.push_back({static_cast<int32_t>(text.size()), static_cast<int32_t>(text.size()), 0, 0});
  for (Edge& edge : std::span(edges_).subspan(1)) {
    const int32_t first = FirstInto(edge.begin);
    for (int32_t before = first; before < FirstInto(edge.begin + 1); ++before, pace.Step()) {
      const float total = edges_[before].best_total + edge.score;
      if (before > first && !(total > edge.best_total)) continue;
      edge.best_total = total;
      edge.best_before = before;
    }
  }
}

// A* from the end of the text. The best total of an edge tells exactly how a partial way can turn out.
void Lattice::ForEachBest(int count, Cuts& cuts, Callback<void(float)> visit) const {
  if (count == 1) {
    cuts.clear();
    for (int32_t i = edges_.back().best_before; i != 0; i = edges_[i].best_before)
      cuts.push_back({edges_[i].end, edges_[i].id});
    std::ranges::reverse(cuts);
    return visit(edges_.back().best_total);
  }
  struct Partial {
    int32_t edge;
    float score;  // Of this edge and those after it.
    size_t rest;
  };
  struct Candidate {
    float estimate;
    size_t partial;
  };
  const auto is_worse = [](const Candidate& a, const Candidate& b) { return a.estimate < b.estimate; };
  const auto push = [&](ChargedVector<Candidate>& heap, Candidate candidate) {
    heap.push_back(candidate);
    std::push_heap(heap.begin(), heap.end(), is_worse);
  };
  ChargedVector<Partial> partials(1, {last_edge(), 0, 0}, account_);
  ChargedVector<Candidate> agenda(1, {edges_.back().best_total, 0}, account_);
  const auto pop = [&] {
    std::pop_heap(agenda.begin(), agenda.end(), is_worse);
    const Candidate best = agenda.back();
    agenda.pop_back();
    return best;
  };
  Pace pace;
  for (int found = 0; found < count && !agenda.empty();) {
    const Candidate best = pop();
    const Partial partial = partials[best.partial];
    if (partial.edge == 0) {
      cuts.clear();
      for (size_t i = partial.rest; i != 0; i = partials[i].rest, pace.Step())
        cuts.push_back({edges_[partials[i].edge].end, edges_[partials[i].edge].id});
      visit(best.estimate);
      ++found;
      continue;
    }
    const int32_t begin = edges_[partial.edge].begin;
    for (int32_t before = FirstInto(begin); before < FirstInto(begin + 1); ++before, pace.Step(16)) {
      partials.push_back({before, edges_[before].score + partial.score, best.partial});
      push(agenda, {edges_[before].best_total + partial.score, partials.size() - 1});
    }
    // SentencePiece prunes so, and may lose a way by it.
    if (agenda.size() < 100'000) continue;
    ChargedVector<Candidate> kept(account_);
    while (std::ssize(kept) < std::min(512, 10 * count)) push(kept, pop());
    agenda.swap(kept);
  }
}

void Lattice::Sample(float sharpness, PhiloxWords& random, Cuts& cuts) const {
  // For each offset, the logarithm of the summed weights of the ways to it.
  ChargedVector<double> weights(first_into_.size(), account_);
  const auto weight_by = [&](const Edge& edge) { return weights[edge.begin] + double{sharpness} * edge.score; };
  for (const int64_t i : Paced(1, last_edge())) {
    const Edge& edge = edges_[i];
    weights[edge.end] = i == FirstInto(edge.end) ? weight_by(edge) : LogSum(weights[edge.end], weight_by(edge));
  }
  cuts.clear();
  Pace pace;
  for (int32_t end = edges_.back().end; end > 0;) {
    double left = UnitFloat(random.Next());
    int32_t i = FirstInto(end);
    while (i + 1 < FirstInto(end + 1) && (left -= std::exp(weight_by(edges_[i]) - weights[end])) >= 0) ++i;
    cuts.push_back({end, edges_[i].id});
    end = edges_[i].begin;
    pace.Step(32);
  }
  std::ranges::reverse(cuts);
}

}  // namespace plateau::core
