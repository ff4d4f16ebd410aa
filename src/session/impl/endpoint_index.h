#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace plateau::core {

// Mixes well enough that sums of it tell sets of endpoints apart. `role` tells a feed from a fetch.
constexpr uint64_t HashEndpoint(Endpoint endpoint, uint64_t role = 0) {
  uint64_t hash = (uint64_t{static_cast<uint32_t>(endpoint.node)} << 32 | static_cast<uint32_t>(endpoint.output)) +
                  (role + 1) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

// The place of each endpoint in a list. Callers may give hundreds of feeds in any order, on every run.
class EndpointIndex {
 public:
  static constexpr int kAbsent = -1;

  EndpointIndex() : cells_(1) {}
  explicit EndpointIndex(std::span<const Endpoint> endpoints) : cells_(std::bit_ceil(3 * endpoints.size() + 1)) {
    for (int place = 0; place < std::ssize(endpoints); ++place)
      cells_[CellOf(endpoints[place])] = {endpoints[place], place};
  }

  int Find(Endpoint endpoint) const { return cells_[CellOf(endpoint)].place; }
  size_t Footprint() const { return cells_.size() * sizeof(Cell); }

 private:
  struct Cell {
    Endpoint endpoint;
    int place = kAbsent;
  };

  size_t CellOf(Endpoint endpoint) const {
    const size_t mask = cells_.size() - 1;
    size_t cell = HashEndpoint(endpoint) & mask;
    while (cells_[cell].place != kAbsent && cells_[cell].endpoint != endpoint) cell = (cell + 1) & mask;
    return cell;
  }

  std::vector<Cell> cells_;
};

}  // namespace plateau::core
