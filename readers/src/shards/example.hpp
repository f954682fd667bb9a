#pragma once

#include <string_view>

#include "millstream/readers/tfrecord.hpp"

namespace millstream::detail {

/// The features of a serialised tf.train.Example, as `tfrecord` describes them. Throws an Error unless it is
/// one.
Record parse_example(std::string_view message, const TfRecordOptions& options);

}  // namespace millstream::detail
