#include "arrays.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>

#include "interpreter.hpp"
#include "millstream/pipeline/detail/gpu.hpp"

namespace millstream::python {
namespace {

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using enum nb::dlpack::dtype_code;
  constexpr std::array codes{UInt, Int, Int, Float, Float, Bool, Int, Int, UInt, UInt, Float, Bfloat};
  return {static_cast<std::uint8_t>(codes.at(static_cast<std::size_t>(dtype))),
          static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

int dlpack_device(Device device) {
  return device == Device::cpu() ? nb::device::cpu::value : nb::device::cuda::value;
}

template <class Framework>
nb::object exported(const Tensor& tensor) {
  using Owner = std::shared_ptr<const void>;
  const nb::capsule owner(new Owner(owner_of(tensor)),
                          [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  const std::vector<std::size_t> shape(tensor.shape().begin(), tensor.shape().end());
  return nb::cast(nb::ndarray<Framework>(const_cast<void*>(tensor.data()), shape.size(), shape.data(), owner,
                                         nullptr, dlpack_dtype(tensor.dtype()),
                                         dlpack_device(tensor.device()), tensor.device().index()));
}

/// Makes the work that is queued on `later` from now on wait for what `earlier` has so far.
void order_streams(detail::Gpu& gpu, Stream earlier, Stream later) {
  const auto reached = gpu.make_event();
  gpu.record(reached.get(), earlier);
  gpu.wait(later, reached.get());
}

/// One array of a batch, for another library to take.
struct Array {
  /// The tensor, for use on another stream than the batch's. That one waits for the batch's now, and the
  /// batch's waits for it before the memory is reused.
  Tensor lent_to(Stream other) const {
    const auto gpu = detail::open_gpu(tensor.device());
    order_streams(*gpu, stream, other);
    const auto give_back = [gpu, other, own = stream, kept = tensor](const void*) {
      try {
        order_streams(*gpu, other, own);
      } catch (const Error&) {
        return;  // The GPU has failed, which its next user will hear of.
      }
    };
    return {{tensor.data(), give_back}, tensor.dtype(), tensor.shape(), tensor.device()};
  }

  nb::object to_capsule(const nb::kwargs& options) const {
    // In the protocol, -1 asks for no waiting, 1 or none is the default stream, and 2 is each thread's own.
    const auto number = nb::cast<std::optional<std::intptr_t>>(options.get("stream", nb::none())).value_or(1);
    if (number == 2) throw nb::buffer_error("a batch cannot be used on the per-thread default stream");
    auto* const wanted = std::bit_cast<Stream>(number == 1 ? 0 : number);
    const bool as_it_is = tensor.device() == Device::cpu() || number == -1 || wanted == stream;
    return exported<nb::array_api>(as_it_is ? tensor : lent_to(wanted)).attr("__dlpack__")(**options);
  }

  Tensor tensor;
  Stream stream = nullptr;
};

}  // namespace

nb::object tensor_to_numpy(const Tensor& tensor) {
  return tensor.dtype() == DType::bfloat16 ? nb::cast(Array{tensor}) : exported<nb::numpy>(tensor);
}

std::optional<Tensor> tensor_from_python(nb::handle value) {
  nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu> array;
  if (!nb::hasattr(value, "__dlpack__") || !nb::try_cast(value, array)) return std::nullopt;
  for (int number = 0; number <= static_cast<int>(DType::bfloat16); ++number) {
    const auto dtype = static_cast<DType>(number);
    if (dlpack_dtype(dtype) != array.dtype()) continue;
    // Borrowing would let a function that reuses its array change samples that are on their way.
    const auto* first = static_cast<const char*>(array.data());
    const auto copy = std::make_shared<const std::vector<char>>(first, first + array.nbytes());
    return Tensor({copy, copy->data()}, dtype, {array.shape_ptr(), array.shape_ptr() + array.ndim()});
  }
  return std::nullopt;
}

nb::dict batch_to_python(const Batch& batch, bool as_numpy) {
  nb::dict arrays;
  for (const Column& column : batch.columns()) {
    const auto add = [&](const char* suffix, const Tensor& tensor) {
      const nb::str name = text_to_python(column.name + suffix);
      if (arrays.contains(name))
        throw Error("the batch has two arrays named '" + column.name + suffix + "'",
                    "rename one of the fields");
      arrays[name] = as_numpy ? tensor_to_numpy(tensor) : nb::cast(Array{tensor, batch.stream()});
    };
    add("", column);
    if (column.layout != Layout::dense) add("_offsets", column.offsets);
    if (column.layout == Layout::nested) add("_inner_offsets", column.inner_offsets);
    if (column.layout == Layout::sparse) add("_indices", column.indices);
  }
  return arrays;
}

void bind_arrays(nb::module_& module) {
  nb::class_<Array>(module, "Array",
                    "An array of a batch, which any library takes without a copy by its `from_dlpack`.")
      .def("__dlpack__", &Array::to_capsule)
      .def("__dlpack_device__",
           [](const Array& array) {
             return std::pair(dlpack_device(array.tensor.device()), array.tensor.device().index());
           })
      .def_prop_ro(
          "shape", [](const Array& array) { return nb::tuple(nb::cast(array.tensor.shape())); },
          "The length of each axis.")
      .def_prop_ro(
          "dtype", [](const Array& array) { return to_string(array.tensor.dtype()); },
          "The name of the elements' type, such as \"float32\".");
}

}  // namespace millstream::python
