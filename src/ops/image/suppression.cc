// Non-maximum suppression: taking boxes best first, and passing over those that overlap one already taken.
#include <algorithm>
#include <cmath>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Each box is two opposite corners, as y, x, y, x.
float IntersectionOverUnion(const float* a, const float* b) {
  const auto area = [](const float* box) { return std::abs(box[2] - box[0]) * std::abs(box[3] - box[1]); };
  const auto shared = [&](int axis) {
    const float begin = std::max(std::min(a[axis], a[axis + 2]), std::min(b[axis], b[axis + 2]));
    const float end = std::min(std::max(a[axis], a[axis + 2]), std::max(b[axis], b[axis + 2]));
    return std::max(end - begin, 0.0f);
  };
  if (area(a) <= 0 || area(b) <= 0) return 0;
  const float intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

struct Candidate {
  float score;  // Never NaN, which no threshold lets through.
  int32_t box;
  int32_t compared = 0;  // How many of the selected boxes its score already allows for.
};

struct Rule {
  int64_t most = 0;
  float overlap_threshold = 0;
  float score_threshold = -INFINITY;
  float soft_sigma = 0;  // If positive, an overlap lowers a score instead of dropping the box.
};

int64_t CheckedBoxCount(int64_t count) {
  if (count > INT32_MAX) throw InvalidArgument("boxes: {} are too many", count);
  return count;
}

// The score that is left after the boxes selected since the candidate was last at the front.
template <class Overlap>
float Rescore(const Candidate& candidate, std::span<const Candidate> selected, const Rule& rule,
              const Overlap& overlap) {
  float score = candidate.score;
  // Latest first, as boxes that overlap tend to have similar scores.
  for (int64_t i = std::ssize(selected) - 1; i >= candidate.compared && score > rule.score_threshold; --i) {
    const float amount = overlap(candidate.box, selected[i].box);
    if (rule.soft_sigma > 0) {
      score *= std::exp(-0.5f / rule.soft_sigma * amount * amount);
    } else if (!(amount <= rule.overlap_threshold)) {
      return -INFINITY;
    }
  }
  return score;
}

// Fills the front of `selected` and returns how many it took. Equal scores go by position.
template <class Overlap>
int64_t Select(std::span<Candidate> heap, const Rule& rule, const Overlap& overlap, Candidate* selected) {
  const auto worse = [](const Candidate& a, const Candidate& b) {
    return a.score < b.score || (a.score == b.score && a.box > b.box);
  };
  std::ranges::make_heap(heap, Counting(worse).callback());
  int32_t count = 0;
  for (int64_t round = 1; count < rule.most && !heap.empty(); ++round) {
    if (round % 256 == 0) CheckDeadline();
    std::ranges::pop_heap(heap, worse);
    Candidate& best = heap.back();
    const float score = Rescore(best, {selected, selected + count}, rule, overlap);
    if (score != best.score && score > rule.score_threshold) {
      best = {score, best.box, count};
      std::ranges::push_heap(heap, worse);
      continue;
    }
    if (score == best.score) selected[count++] = best;
    heap = heap.first(heap.size() - 1);
  }
  return count;
}

// The front of `room`, filled with the boxes that score above the threshold. Scores lie `step` apart.
std::span<Candidate> GatherCandidates(const float* scores, int64_t step, float threshold, std::span<Candidate> room) {
  size_t count = 0;
  for (int32_t box = 0; box < std::ssize(room); ++box) {
    CountWork();
    if (scores[box * step] > threshold) room[count++] = {scores[box * step], box};
  }
  return room.first(count);
}

// Selects among the boxes of input 0 by the scores of input 1, and sets as many outputs as the op has.
template <class Overlap>
void Suppress(KernelContext& c, Rule rule, bool pad, const Overlap& overlap) {
  const int64_t boxes = CheckedBoxCount(c.Input(0).dim(0));
  const std::span<const float> scores = c.Input(1, "scores", 1).Values<float>();
  if (std::ssize(scores) != boxes) throw InvalidArgument("scores: expected {} elements, got {}", boxes, scores.size());
  rule.most = c.Index(2, "max_output_size");
  if (rule.most < 0) throw InvalidArgument("max_output_size: expected 0 or more, got {}", rule.most);

  Candidate* selected = c.Scratch<Candidate>(std::min(rule.most, boxes)).data();
  const std::span<Candidate> candidates =
      GatherCandidates(scores.data(), 1, rule.score_threshold, c.Scratch<Candidate>(boxes));
  const int64_t count = Select(candidates, rule, overlap, selected);

  const Shape shape{pad ? rule.most : count};
  std::transform(selected, selected + count, c.ZeroOutput(0, DType::kInt32, shape).MutableValues<int32_t>().begin(),
                 [](const Candidate& chosen) { return chosen.box; });
  if (c.output_count() == 3) {
    std::transform(selected, selected + count, c.ZeroOutput(1, DType::kFloat32, shape).MutableValues<float>().begin(),
                   [](const Candidate& chosen) { return chosen.score; });
  }
  if (c.output_count() > 1) c.Output<int32_t>(c.output_count() - 1, {})[0] = static_cast<int32_t>(count);
}

float CheckedIouThreshold(float threshold) {
  if (!(threshold >= 0 && threshold <= 1))
    throw InvalidArgument("iou_threshold: expected a value in [0, 1], got {}", threshold);
  return threshold;
}

// Each version has one input more than the one before, or an output more.
Kernel PrepareNonMaxSuppression(const Attrs& attrs) {
  const float fixed_threshold = attrs.Has("iou_threshold") ? attrs.Float("iou_threshold") : 0;
  const bool pad = attrs.Has("pad_to_max_output_size") && attrs.Bool("pad_to_max_output_size");
  return [=](KernelContext& c) {
    Rule rule;
    rule.overlap_threshold =
        CheckedIouThreshold(c.input_count() > 3 ? c.Scalar<float>(3, "iou_threshold") : fixed_threshold);
    if (c.input_count() > 4) rule.score_threshold = c.Scalar<float>(4, "score_threshold");
    if (c.input_count() > 5) rule.soft_sigma = c.Scalar<float>(5, "soft_nms_sigma");
    if (!(rule.soft_sigma >= 0)) throw InvalidArgument("soft_nms_sigma: expected 0 or more, got {}", rule.soft_sigma);
    const Tensor& boxes = c.Input(0, "boxes", 2);
    if (boxes.dim(1) != 4) throw InvalidArgument("boxes: expected shape [n, 4], got {}", boxes.shape());
    Suppress(c, rule, pad, [corners = boxes.Values<float>().data()](int64_t a, int64_t b) {
      return IntersectionOverUnion(corners + 4 * a, corners + 4 * b);
    });
  };
}

void ComputeSuppressionWithOverlaps(KernelContext& c) {
  const Tensor& overlaps = c.Input(0, "overlaps", 2);
  const int64_t count = overlaps.dim(0);
  if (overlaps.dim(1) != count) throw InvalidArgument("overlaps: expected a square, got {}", overlaps.shape());
  const Rule rule{.overlap_threshold = c.Scalar<float>(3, "overlap_threshold"),
                  .score_threshold = c.Scalar<float>(4, "score_threshold")};
  Suppress(c, rule, false,
           [count, table = overlaps.Values<float>()](int64_t a, int64_t b) { return table[a * count + b]; });
}

// The inputs of CombinedNonMaxSuppression: a score for each box and class, and corners for each box or for each of
// both.
struct ScoredBoxes {
  ScoredBoxes(const Tensor& box_input, const Tensor& score_input)
      : images(score_input.dim(0)),
        boxes(CheckedBoxCount(score_input.dim(1))),
        classes(score_input.dim(2)),
        shapes(box_input.dim(2)),
        corners(box_input.Values<float>().data()),
        scores(score_input.Values<float>().data()) {
    if (box_input.shape() != Shape{images, boxes, shapes == 1 ? 1 : classes, 4}) {
      throw InvalidArgument("boxes: expected shape [{}, {}, 1 or {}, 4], got {}", images, boxes, classes,
                            box_input.shape());
    }
  }

  const float* Corners(int64_t image, int64_t box, int64_t label) const {
    return corners + ((image * boxes + box) * shapes + (shapes == 1 ? 0 : label)) * 4;
  }

  int64_t images;
  int64_t boxes;
  int64_t classes;
  int64_t shapes;
  const float* corners;
  const float* scores;
};

struct Detection {
  float score;
  int32_t box;
  int64_t label;
};

// Suppresses within each class of one image, and returns the best `most` of all that remain, in order.
std::span<const Detection> Detect(KernelContext& c, const ScoredBoxes& in, int64_t image, const Rule& rule,
                                  int64_t most, std::span<Candidate> room, std::span<Detection> detections) {
  c.run().ParallelForWorkers(in.classes, 32 * in.boxes, [&](int worker, int64_t begin, int64_t end) {
    const std::span<Candidate> own = room.subspan(worker * (in.boxes + rule.most), in.boxes + rule.most);
    Candidate* selected = &own[in.boxes];
    for (const int64_t label : Paced(begin, end)) {
      const float* scores = in.scores + image * in.boxes * in.classes + label;
      const auto overlap = [&](int64_t a, int64_t b) {
        return IntersectionOverUnion(in.Corners(image, a, label), in.Corners(image, b, label));
      };
      const int64_t count = Select(GatherCandidates(scores, in.classes, rule.score_threshold, own.first(in.boxes)),
                                   rule, overlap, selected);
      for (const int64_t i : Paced(rule.most)) {
        detections[label * rule.most + i] =
            i < count ? Detection{selected[i].score, selected[i].box, label} : Detection{0, -1, 0};
      }
    }
  });
  const auto end = std::remove_if(detections.begin(), detections.end(), [](const Detection& d) { return d.box < 0; });
  const auto kept = detections.begin() + std::min(most, end - detections.begin());
  std::partial_sort(detections.begin(), kept, end, [](const Detection& a, const Detection& b) {
    return a.score != b.score ? a.score > b.score : std::pair(a.label, a.box) < std::pair(b.label, b.box);
  });
  return {detections.begin(), kept};
}

int64_t PositiveInput(const KernelContext& c, int i, std::string_view name) {
  const int64_t value = c.Index(i, name);
  if (value <= 0) throw InvalidArgument("{}: expected 1 or more, got {}", name, value);
  return value;
}

Kernel PrepareCombinedSuppression(const Attrs& attrs) {
  return [pad_per_class = attrs.Bool("pad_per_class"), clip = attrs.Bool("clip_boxes")](KernelContext& c) {
    const ScoredBoxes in(c.Input(0, "boxes", 4), c.Input(1, "scores", 3));
    const int64_t per_class = PositiveInput(c, 2, "max_output_size_per_class"),
                  total = PositiveInput(c, 3, "max_total_size");
    const int64_t most = pad_per_class ? std::min(total, CheckedMultiply(per_class, in.classes)) : total;
    const Rule rule{.most = std::min(per_class, in.boxes),
                    .overlap_threshold = CheckedIouThreshold(c.Scalar<float>(4, "iou_threshold")),
                    .score_threshold = c.Scalar<float>(5, "score_threshold")};

    const std::span<float> corners = c.ZeroOutput(0, DType::kFloat32, {in.images, most, 4}).MutableValues<float>();
    const std::span<float> scores = c.ZeroOutput(1, DType::kFloat32, {in.images, most}).MutableValues<float>();
    const std::span<float> labels = c.ZeroOutput(2, DType::kFloat32, {in.images, most}).MutableValues<float>();
    const std::span<int32_t> counts = c.ZeroOutput(3, DType::kInt32, {in.images}).MutableValues<int32_t>();
    if (c.Input(1).size() == 0) return;

    const std::span<Candidate> room = c.Scratch<Candidate>((in.boxes + rule.most) * c.run().threads);
    const std::span<Detection> detections = c.Scratch<Detection>(in.classes * rule.most);
    for (const int64_t image : Paced(in.images)) {
      for (const Detection& found : Detect(c, in, image, rule, most, room, detections)) {
        const int64_t at = image * most + counts[image]++;
        const float* box = in.Corners(image, found.box, found.label);
        for (int i = 0; i < 4; ++i) corners[4 * at + i] = clip ? std::clamp(box[i], 0.0f, 1.0f) : box[i];
        scores[at] = found.score;
        labels[at] = static_cast<float>(found.label);
      }
    }
  };
}

constexpr OpDef kOps[] = {
    {"NonMaxSuppression",
     "boxes: float32, scores: float32, max_output_size: int32 -> selected_indices: int32; iou_threshold = 0.5",
     PrepareNonMaxSuppression, kPure, shapes::OfRanks<1>},
    {"NonMaxSuppressionV2",
     "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold -> selected_indices: int32; T = float32, "
     "T_threshold = float32",
     PrepareNonMaxSuppression, kWidensHalves, shapes::OfRanks<1>},
    {"NonMaxSuppressionV3",
     "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: T_threshold -> "
     "selected_indices: int32; T = float32, T_threshold = float32",
     PrepareNonMaxSuppression, kWidensHalves, shapes::OfRanks<1>},
    {"NonMaxSuppressionV4",
     "boxes: T, scores: T, max_output_size: int32, iou_threshold: T_threshold, score_threshold: T_threshold -> "
     "selected_indices: int32, valid_outputs: int32; T = float32, T_threshold = float32, pad_to_max_output_size = "
     "false",
     PrepareNonMaxSuppression, kWidensHalves, shapes::OfRanks<1, 0>},
    {"NonMaxSuppressionV5",
     "boxes: T, scores: T, max_output_size: int32, iou_threshold: T, score_threshold: T, soft_nms_sigma: T -> "
     "selected_indices: int32, selected_scores: T, valid_outputs: int32; T = float32, pad_to_max_output_size = false",
     PrepareNonMaxSuppression, kWidensHalves, shapes::OfRanks<1, 1, 0>},
    {"NonMaxSuppressionWithOverlaps",
     "overlaps: float32, scores: float32, max_output_size: int32, overlap_threshold: float32, score_threshold: float32 "
     "-> selected_indices: int32",
     Plain<ComputeSuppressionWithOverlaps>, kPure, shapes::OfRanks<1>},
    {"CombinedNonMaxSuppression",
     "boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, iou_threshold: "
     "float32, score_threshold: float32 -> nmsed_boxes: float32, nmsed_scores: float32, nmsed_classes: float32, "
     "valid_detections: int32; pad_per_class = false, clip_boxes = true",
     PrepareCombinedSuppression, kPure, shapes::OfRanks<3, 2, 2, 1>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
