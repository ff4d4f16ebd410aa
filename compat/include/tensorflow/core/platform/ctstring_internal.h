// The other names that TensorFlow has for the functions of tf_tstring.h.
#pragma once

#include "../../c/tf_tstring.h"
