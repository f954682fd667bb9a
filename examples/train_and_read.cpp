// Trains a small recogniser on words/labels.txt, saves it, and reads an image with the saved model.
// `millstream synth --out words` makes such a list.

#include <iostream>

#include "millstream/datasets.hpp"
#include "millstream/tasks/ocr.hpp"
#include "millstream/trainer/trainer.hpp"

namespace ms = millstream;

int main() try {
  const auto words = ms::label_list("words/labels.txt");
  ms::Ocr ocr(ms::LabelDictionary::build(words), {.image = {.width = 96, .height = 24},
                                                  .architecture = {.filters = {16, 32, 64}, .hidden = 64}});

  ms::Trainer trainer(ocr.network(), {.optimizer = ms::Adam{.rate = 3e-3}});
  const auto batches = ocr.batches(words, /*batch_size=*/16, /*shuffle=*/1000);
  trainer.train(batches, /*passes=*/2, {.seed = 7}, [](const ms::Event& event) {
    const auto* end = std::get_if<ms::EndPass>(&event);
    if (end == nullptr) return;
    if (const auto cost = end->scores.cost()) std::cout << "pass " << end->pass << ": cost " << *cost << '\n';
  });
  ocr.save("words/model.tar.gz");

  const ms::File image{"words/images/word_000001.png"};
  std::cout << image.path << " reads as '"
            << ms::Ocr::load("words/model.tar.gz").predict(ms::load_image(image)).text << "'\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
