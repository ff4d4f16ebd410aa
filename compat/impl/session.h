#pragma once

#include <memory>

#include "compat/impl/graph.h"
#include "session/model.h"

struct TF_Session {
  std::shared_ptr<plateau::compat::Operations> operations;
  plateau::core::Model model;
};
