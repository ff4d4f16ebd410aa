#pragma once

#include "session/function_definition.h"

struct TF_Function {
  plateau::core::FunctionDefinition definition;
};
