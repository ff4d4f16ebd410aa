// Messages for whoever runs the process, on standard error.
#pragma once

#include <string_view>

namespace plateau::core {

// As in TensorFlow, TF_CPP_MIN_LOG_LEVEL hides the levels below it: 1 hides the first of these, and 3 hides them all.
void LogInfo(std::string_view message);     // Something happened as intended.
void LogWarning(std::string_view message);  // Work goes on, but perhaps not as intended.
void LogError(std::string_view message);    // Something that was asked for did not happen.

// From now on `listener` gets each message too, and the text of print ops instead of their stream. There is room
// for 16.
void AddLogListener(void (*listener)(const char* message));
// Returns false if there is none.
bool TellLogListeners(std::string_view message);

// From now on each line begins with the time in UTC, and names its level even if that is the first.
void LogWithTimes();

}  // namespace plateau::core
