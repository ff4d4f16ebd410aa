#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/peer/c_library.h"
#include "cli/peer/wire.h"

namespace plateau::peer {

// A model in a library. Any number of threads may run it.
class CSession {
 public:
  // Reads the remaining fields of a kLoad request, and loads the model.
  CSession(const CLibrary& api, Message& request);
  CSession(const CSession&) = delete;
  CSession& operator=(const CSession&) = delete;
  ~CSession();

  // Reads the remaining fields of a kExtend request, and adds the nodes.
  void Extend(Message& request);
  // Reads a kRun request from its timeout field onwards, runs it, and returns the reply.
  Message Run(Message& request) const;

 private:
  void* FindOperation(const std::string& name) const;
  std::vector<Output> FindOutputs(const std::vector<std::string>& names) const;

  const CLibrary& api_;
  Owned graph_;
  void* session_ = nullptr;
};

}  // namespace plateau::peer
