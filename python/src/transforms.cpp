#include "binding.hpp"
#include "millstream/readers/crop.hpp"
#include "millstream/readers/decode_image.hpp"
#include "millstream/readers/flip.hpp"
#include "millstream/readers/normalize.hpp"
#include "millstream/readers/resize.hpp"

namespace millstream::python {

void bind_transforms(nb::module_& module) {
  module.def("decode_image", [](const Records& input, const std::string& color, bool exact,
                                const std::string& field) {
    return input | decode_image({choice<Color>("decode_image: color", color, {"gray", "rgb"}), exact}, field);
  });
  module.def("resize",
             [](const Records& input, int height, int width, int shorter_side, const std::string& field) {
               return input | resize({.width = width, .height = height, .shorter_side = shorter_side}, field);
             });
  module.def("random_resized_crop",
             [](const Records& input, int height, int width, const std::string& field) {
               return input | random_resized_crop({.width = width, .height = height}, field);
             });
  module.def("random_flip", [](const Records& input, double probability, const std::string& field) {
    return input | random_flip(probability, field);
  });
  module.def("normalize", [](const Records& input, const std::vector<float>& mean,
                             const std::vector<float>& deviation, const std::string& layout,
                             const std::string& field) {
    return input |
           normalize({mean, deviation, choice<ImageLayout>("normalize: layout", layout, {"hwc", "chw"})},
                     field);
  });
}

}  // namespace millstream::python
