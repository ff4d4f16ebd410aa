// The best sequence of states for a tagger's scores, where transitions have weights and some are forbidden.
#include <algorithm>
#include <cfloat>

#include "ops/op.h"
#include "ops/ragged/splits.h"

namespace plateau::core {
namespace {

constexpr int32_t kNoState = -1;

// Of equal scores the last wins.
struct Best {
  void Offer(int64_t offered_state, float offered_score) {
    if (offered_score >= score) *this = {static_cast<int32_t>(offered_state), offered_score};
  }

  int32_t state = kNoState;
  float score = -FLT_MAX;
};

// The state numbered `states` stands for the start and the end of a sequence. Unless `has_ends`, moves from and to it
// are free.
struct Transitions {
  bool IsFree(int64_t from, int64_t to) const { return !has_ends && (from == states || to == states); }
  int64_t Place(int64_t from, int64_t to) const { return from * (states + has_ends) + to; }
  bool Allows(int64_t from, int64_t to) const {
    return allowed.empty() || IsFree(from, to) || allowed[Place(from, to)];
  }
  float Combine(float score, double other) const { return static_cast<float>(adds ? score + other : score * other); }
  float Weigh(float score, int64_t from, int64_t to) const {
    return weights.empty() || IsFree(from, to) ? score : Combine(score, weights[Place(from, to)]);
  }

  int64_t states;
  bool has_ends;
  bool adds;  // Scores are logarithms.
  std::span<const bool> allowed;
  std::span<const float> weights;
};

void DecodeGreedily(const Transitions& moves, const float* scores, std::span<int32_t> path) {
  int64_t from = moves.states;
  for (const int64_t step : Paced(std::ssize(path))) {
    const bool is_last = step + 1 == std::ssize(path);
    Best best;
    for (const int64_t to : Paced(from == kNoState ? 0 : moves.states)) {
      if (!moves.Allows(from, to) || (is_last && !moves.Allows(to, moves.states))) continue;
      const float score = moves.Weigh(scores[step * moves.states + to], from, to);
      best.Offer(to, is_last ? moves.Weigh(score, to, moves.states) : score);
    }
    from = path[step] = best.state;
  }
}

void DecodeByViterbi(const Account& account, const Transitions& moves, const float* scores, std::span<int32_t> path) {
  if (path.empty()) return;
  const int64_t states = moves.states, steps = std::ssize(path);
  ChargedVector<int32_t> sources(steps * states, account);
  ChargedVector<double> totals(states, account), next_totals(states, account);
  for (const int64_t step : Paced(steps)) {
    for (const int64_t to : Paced(states)) {
      const float score = scores[step * states + to];
      Best best;
      if (step == 0 && moves.Allows(states, to)) best = {static_cast<int32_t>(states), moves.Weigh(score, states, to)};
      for (const int64_t from : Paced(step == 0 ? 0 : states)) {
        if (sources[(step - 1) * states + from] != kNoState && moves.Allows(from, to))
          best.Offer(from, moves.Weigh(moves.Combine(score, totals[from]), from, to));
      }
      sources[step * states + to] = best.state;
      next_totals[to] = best.score;
    }
    totals.swap(next_totals);
    // Products would soon underflow.
    if (const double highest = moves.adds || states == 0 ? 0 : std::ranges::max(totals); highest > 0) {
      for (double& total : totals) total /= highest;
    }
  }
  Best last;
  for (const int64_t from : Paced(states)) {
    if (sources[(steps - 1) * states + from] != kNoState && moves.Allows(from, states))
      last.Offer(from, moves.Weigh(static_cast<float>(totals[from]), from, states));
  }
  int32_t state = last.state;
  for (int64_t step = steps - 1; step >= 0; --step) {
    path[step] = state;
    if (state != kNoState) state = sources[step * states + state];
  }
}

template <class T>
std::span<const T> MatrixInput(const KernelContext& c, int input, std::string_view name, int64_t side) {
  const Tensor& matrix = c.Input(input);
  if (matrix.size() > 0 && (matrix.rank() != 2 || matrix.dim(0) != side || matrix.dim(1) != side))
    throw InvalidArgument("{}: expected nothing or a matrix of {} by {}, got {}", name, side, side, matrix);
  return matrix.Values<T>();
}

Kernel PrepareDecode(const Attrs& attrs) {
  return [is_viterbi = attrs.Bool("use_viterbi"), adds = attrs.Bool("use_log_space"),
          has_ends = attrs.Bool("use_start_and_end_states"), splits_dtype = attrs.Type("Tsplits")](KernelContext& c) {
    const Tensor& scores = c.Input(0);
    if (scores.rank() != 2 && scores.rank() != 3) throw InvalidArgument("scores: expected rank 2 or 3, got {}", scores);
    const int64_t rows = scores.rank() == 3 ? scores.dim(0) : 1, steps = scores.dim(scores.rank() - 2);
    const int64_t states = scores.shape().last(), side = CheckedAdd(states, has_ends);
    const std::span<const int64_t> lengths = c.Indices(1);
    if (std::ssize(lengths) != rows) throw InvalidArgument("sequence_lengths: expected {}, got {}", rows, c.Input(1));
    const Transitions moves{states, has_ends, adds, MatrixInput<bool>(c, 2, "allowed_transitions", side),
                            MatrixInput<float>(c, 3, "transition_weights", side)};
    if (!adds && !std::ranges::all_of(moves.weights, [](float weight) { return weight >= 0; }))
      throw InvalidArgument("transition_weights: none may be negative unless scores are logarithms");
    const std::span<int64_t> splits = c.Scratch<int64_t>(rows + 1);
    splits[0] = 0;
    for (const int64_t row : Paced(rows)) {
      if (lengths[row] < 0 || lengths[row] > steps)
        throw InvalidArgument("sequence_lengths: expected values in [0, {}], got {}", steps, lengths[row]);
      splits[row + 1] = CheckedAdd(splits[row], lengths[row]);
    }
    const std::span<int32_t> paths = c.Output<int32_t>(0, {splits.back()});
    for (const int64_t row : Paced(rows)) {
      const float* row_scores = scores.Values<float>().data() + row * (steps * states);
      const std::span<int32_t> path = paths.subspan(splits[row], lengths[row]);
      is_viterbi ? DecodeByViterbi(c.account(), moves, row_scores, path) : DecodeGreedily(moves, row_scores, path);
    }
    SetSplitsOutput(c, 1, splits_dtype, splits);
  };
}

constexpr OpDef kOps[] = {
    {"ConstrainedSequence",
     "scores: float32, sequence_lengths: Tin, allowed_transitions: bool, transition_weights: float32 -> "
     "states: int32, states_splits: Tsplits; Tsplits = int64, use_viterbi, use_log_space, use_start_and_end_states",
     PrepareDecode},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
