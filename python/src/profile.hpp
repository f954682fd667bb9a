#pragma once

#include <memory>
#include <optional>

#include "binding.hpp"
#include "millstream/pipeline/detail/phrasebook.hpp"
#include "millstream/pipeline/profile.hpp"

namespace millstream::python {

/// The words of a Loader or, given the number of workers that its chain awaits, those of a DataLoader.
/// No stage can be put into a reader that is `ready_made`.
std::shared_ptr<const detail::Phrasebook> phrasebook_for(std::optional<int> data_loader_workers,
                                                         bool ready_made);

/// The members of a Profile of _profile.py.
nb::dict profile_to_python(const Profile& profile);

}  // namespace millstream::python
