#pragma once

#include <optional>

#include "binding.hpp"

// Every function here needs the GIL.
namespace millstream::python {

/// A NumPy array that shares the tensor's memory. For bfloat16, which NumPy lacks, it is an Array instead.
nb::object tensor_to_numpy(const Tensor& tensor);

/// A copy of an array, or nothing if `value` is not one that a tensor on the CPU can hold.
std::optional<Tensor> tensor_from_python(nb::handle value);

/// The batch's arrays by name, with no copy: NumPy's, or else Arrays, which other libraries take by DLPack.
nb::dict batch_to_python(const Batch& batch, bool as_numpy);

}  // namespace millstream::python
