#pragma once

namespace millstream::command {

/// From now on, Ctrl-C and SIGTERM only ask the program to stop. Asking again some seconds later ends it.
void catch_interruptions();
bool interrupted();

}  // namespace millstream::command
