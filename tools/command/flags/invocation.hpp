#pragma once

#include <memory>
#include <string>

#include "millstream/command/flags.hpp"
#include "millstream/pipeline/detail/phrasebook.hpp"

// What a profile knows of the command line.
namespace millstream::command {

/// The flags that bear on a run, as they were given or by their defaults. Outputs are left out.
Invocation invocation_of(const std::string& verb, const Flags& flags);

/// Has only those flags that the verb takes.
std::shared_ptr<const detail::Phrasebook> phrasebook_of(Flags& flags);

}  // namespace millstream::command
