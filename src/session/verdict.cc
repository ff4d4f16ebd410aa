#include "session/verdict.h"

#include <algorithm>

#include "base/text.h"

namespace plateau::core {

std::optional<Error> Verdict::Find(Obstacle::Kind kind) const {
  const auto found = std::ranges::find(obstacles, kind, &Obstacle::kind);
  return found == obstacles.end() ? std::nullopt : std::optional(Error(found->code, found->explanation));
}

std::optional<Error> Verdict::ToError() const {
  if (runs()) return std::nullopt;
  std::vector<std::string_view> lines;
  for (const Obstacle& obstacle : obstacles) lines.emplace_back(obstacle.explanation);
  return Error(obstacles[0].code, JoinTexts(lines, "\n"));
}

}  // namespace plateau::core
