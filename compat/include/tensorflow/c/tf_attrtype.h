// TF_AttrType, the type of an operation's attribute.
#pragma once

#include "plateau_types.h"
