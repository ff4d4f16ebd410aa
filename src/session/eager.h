// One op at a time, without a graph, and the tape that differentiates such calls.
#pragma once

#include "eager/tape.h"
#include "eager/value.h"
