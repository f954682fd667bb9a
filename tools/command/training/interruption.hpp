#pragma once

namespace millstream::command {

/// From now on, Ctrl-C, a hang-up and the signals by which schedulers warn or end a job only ask the program
/// to stop. Ctrl-C or SIGTERM, if it is repeated some seconds later, ends it.
void catch_interruptions();
bool interrupted();
/// Throws an Error if it has been asked to stop.
void expect_no_interruption();

}  // namespace millstream::command
