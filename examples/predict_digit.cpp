// Loads a checkpoint of `millstream train mlp`, and names the digit in a picture.

#include <iostream>

#include "millstream/readers/decode_image.hpp"
#include "millstream/tasks/mlp.hpp"

namespace ms = millstream;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: example_predict_digit CHECKPOINT IMAGE");
  ms::Mlp mlp = ms::Mlp::load(argv[1]);
  const auto [label, probabilities] = mlp.predict(ms::load_image({argv[2]}));
  std::cout << mlp.settings().classes.at(label) << ", with probability " << probabilities.at(label) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
