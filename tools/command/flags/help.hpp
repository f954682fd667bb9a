#pragma once

#include <string>

#include "millstream/command/flags.hpp"

// The layout of the help, which the manual's site is generated from:
//
//     Usage: millstream eval CHECKPOINT INPUT [FLAGS]
//
//     Paragraphs start in the first column, and examples in the fifth.
//
//     Heading:
//       --name VALUE
//           The description starts in the seventh column.
namespace millstream::command {

/// The words that choose this command, such as "millstream train ocr".
std::string full_name_of(const CLI::App& command);

/// The help of a command that another must follow, such as `train` or the program itself.
std::string help_on_commands(const CLI::App& parent);

}  // namespace millstream::command
