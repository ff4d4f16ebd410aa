#pragma once

#include <string>

namespace plateau::core {

// The path of the C library in the TensorFlow package of the Python that PLATEAU_PYTHON names, or else of `python3`.
std::string FindPythonsTensorFlow();

}  // namespace plateau::core
