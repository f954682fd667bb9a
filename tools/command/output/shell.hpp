#pragma once

#include <string>
#include <string_view>

namespace millstream::command {

/// A word of a command that the user is told to run: quoted, if it needs that.
std::string for_a_shell(std::string_view word);

}  // namespace millstream::command
