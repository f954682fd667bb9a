#pragma once

#include <memory>
#include <string>
#include <vector>

#include "millstream/datasets/mnist.hpp"
#include "mnist/image_table.hpp"

// Both readers offer their rows in blocks.
namespace millstream::detail {

Reader<Image> images_in(const std::shared_ptr<const ImageTable>& table);

/// With `classes`, each label is replaced by the place of the class that has it for a name.
Reader<Digit> digits_in(const std::shared_ptr<const ImageTable>& table,
                        const std::vector<std::string>& classes = {});

}  // namespace millstream::detail
