// Trains a small libtorch model on batches that it gets with no copy.
//
//     example_libtorch_training FONT

#include <ATen/DLConvertor.h>
#include <torch/torch.h>

#include <iostream>

#include "millstream/readers.hpp"

namespace ms = millstream;

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: example_libtorch_training FONT\n";
    return 2;
  }
  const auto to_digit = [](ms::Example<ms::Image, std::string> word) {
    return ms::Example<ms::Image, std::int64_t>{std::move(word.input), word.label[0] - '0'};
  };
  const auto batches =
      ms::rendered_words(
          {.fonts = {argv[1]}, .count = 2048, .alphabet = "0123456789", .min_length = 1, .max_length = 1}) |
      ms::map(to_digit) | ms::resize({.width = 16, .height = 16}) |
      ms::normalize({.mean = {0.7F}, .deviation = {0.25F}, .layout = ms::ImageLayout::chw}) | ms::batch(64) |
      ms::prefetch();

  torch::manual_seed(0);
  torch::nn::Sequential model(torch::nn::Conv2d(1, 8, 3), torch::nn::ReLU(), torch::nn::Flatten(),
                              torch::nn::Linear(8 * 14 * 14, 10));
  torch::optim::Adam optimizer(model->parameters());

  for (std::uint64_t pass = 0; pass < 3; ++pass) {
    std::int64_t right = 0;
    std::int64_t seen = 0;
    for (const ms::Batch& batch : batches.open({.pass = pass})) {
      const torch::Tensor images = at::fromDLPack(ms::to_dlpack(batch["image"]));
      const torch::Tensor digits = at::fromDLPack(ms::to_dlpack(batch["label"]));
      TORCH_CHECK(images.data_ptr() == batch["image"].data() && digits.data_ptr() == batch["label"].data(),
                  "the batch was copied");

      const torch::Tensor scores = model->forward(images);
      optimizer.zero_grad();
      torch::nn::functional::cross_entropy(scores, digits).backward();
      optimizer.step();
      right += scores.argmax(1).eq(digits).sum().item<std::int64_t>();
      seen += digits.size(0);
    }
    std::cout << "pass " << pass << ": " << right << " of " << seen << " right\n";
  }
}
