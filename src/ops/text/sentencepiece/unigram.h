// The unigram method (Kudo, 2018): a way to split a text scores the sum of its pieces' scores.
//
// Sums are rounded as SentencePiece 0.1.96 rounds them, and ties broken as it breaks them, since both decide ids.
#pragma once

#include <string_view>

#include "base/callback.h"
#include "ops/random/philox.h"
#include "ops/text/sentencepiece/cuts.h"
#include "ops/text/sentencepiece/model.h"

namespace plateau::core {

// Finds the best way. It keeps its memory from one text to the next.
class UnigramSplitter {
 public:
  UnigramSplitter(const SentencePieceModel& model, const Account& account) : model_(model), best_(account) {}

  void Split(std::string_view text, Cuts& cuts);

 private:
  // The last piece of the best way to some offset.
  struct Arrival {
    float score = 0;
    int32_t begin = -1;
    int32_t id = 0;
  };

  const SentencePieceModel& model_;
  ChargedVector<Arrival> best_;
};

// All the ways to split one text, which is not empty.
class Lattice {
 public:
  Lattice(const SentencePieceModel& model, const Account& account, std::string_view text);

  // Calls `visit(score)` for up to `count` ways, best first, with each in `cuts`.
  void ForEachBest(int count, Cuts& cuts, Callback<void(float)> visit) const;
  // A way whose chance goes with exp(`sharpness` * score).
  void Sample(float sharpness, PhiloxWords& random, Cuts& cuts) const;

 private:
  struct Edge {
    int32_t begin;
    int32_t end;
    int32_t id;
    float score;
    float best_total = 0;  // Of the ways that end with it.
    int32_t best_before = 0;
  };

  // The edges that end at an offset are numbered from this one up to that of the next offset.
  int32_t FirstInto(int32_t offset) const { return first_into_[offset]; }
  int32_t last_edge() const { return static_cast<int32_t>(edges_.size()) - 1; }

  const Account& account_;
  ChargedVector<Edge> edges_;  // By end and then by begin. The first and the last are empty, and stand for the ends.
  ChargedVector<int32_t> first_into_;
};

}  // namespace plateau::core
