#pragma once

#include <string>
#include <string_view>

#include "millstream/model/network.hpp"

// PaddlePaddle v2 stores a parameter as two members: its values, and a ParameterConfig protobuf. Decoding
// throws an Error if either is not sound.
namespace millstream::detail {

/// What stands before that many values in their member.
std::string encode_header(std::size_t count);
Tensor decode_values(const std::string& name, std::string_view member, const Shape& shape);

std::string encode_description(const Parameter& parameter);
Parameter decode_description(const std::string& name, std::string_view member);

/// PaddlePaddle declares the dimensions of matrices only. It reads all else as one row.
Shape declared_shape(const Shape& shape);

}  // namespace millstream::detail
