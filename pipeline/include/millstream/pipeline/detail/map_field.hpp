#pragma once

#include <functional>
#include <string>

#include "millstream/pipeline/reader.hpp"
#include "millstream/pipeline/record.hpp"

namespace millstream::detail {

/// Changes the value of one field. It makes no File.
using FieldWork = std::function<void(FieldValue&, Random&)>;

/// Adds a map that does `work` on the named field of each record. `random` tells whether that draws numbers.
Reader<Record> map_field(const Reader<Record>& records, const std::string& field, const StageOptions& stage,
                         bool random, FieldWork work);

/// `records`, for a stage that reads the files in them. Their type does not show which map has named those,
/// so a later cache is told here to file its results under those of the last map that could have.
Reader<Record> watching_files(const Reader<Record>& records);

}  // namespace millstream::detail
