// What decoding only a region or a scale gains over the exact mode, and how far its pixels differ.
//
//     photos_bench FOLDER [SIDE]

#include <fmt/format.h>

#include <cstdlib>
#include <ctime>

#include "millstream/readers.hpp"
#include "timing.hpp"

namespace {

namespace ms = millstream;
using Images = ms::Reader<ms::Image>;

/// The passes run on one thread, so this is their time on an idle machine.
template <class Action>
double processor_seconds_for(const Action& action) {
  const std::clock_t start = std::clock();
  action();
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

std::vector<ms::Image> one_pass(const Images& images, std::uint64_t pass) {
  std::vector<ms::Image> results;
  for (ms::Image& image : images.open({.pass = pass, .threads = 1})) results.push_back(std::move(image));
  return results;
}

void compare(const char* name, const Images& fast, const Images& exact) {
  std::vector<double> rates;
  std::vector<double> gains;
  double total = 0;
  double count = 0;
  double worst = 0;
  int largest = 0;
  for (std::uint64_t pass = 0; pass < 11; ++pass) {
    std::vector<ms::Image> ours;
    std::vector<ms::Image> theirs;
    const double seconds = processor_seconds_for([&] { ours = one_pass(fast, pass); });
    gains.push_back(processor_seconds_for([&] { theirs = one_pass(exact, pass); }) / seconds);
    rates.push_back(static_cast<double>(ours.size()) / seconds);
    for (std::size_t i = 0; i < ours.size(); ++i, ++count) {
      double mean = 0;
      for (std::size_t k = 0; k < ours[i].bytes(); ++k) {
        const int difference = std::abs(ours[i].pixels[k] - theirs[i].pixels[k]);
        mean += difference / static_cast<double>(ours[i].bytes());
        largest = std::max(largest, difference);
      }
      total += mean;
      worst = std::max(worst, mean);
    }
  }
  fmt::print(
      "{:38} {:6.0f} a second, {:.2f} times the exact; differs by {:.2f}, an image by {:.2f}, a value by "
      "{}\n",
      name, median(rates), median(gains), total / count, worst, largest);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument("usage: photos_bench FOLDER [SIDE]");
  const int side = argc > 2 ? std::stoi(argv[2]) : 224;
  const auto files = ms::list_files(argv[1], {{".jpg", ".jpeg"}});
  const auto run = [&files](const char* name, const auto& stage) {
    compare(name, files | ms::decode_image() | stage, files | ms::decode_image({.exact = true}) | stage);
  };
  run("center_crop", ms::center_crop({side, side}));
  run("random_resized_crop", ms::random_resized_crop({side, side}));
  run("random_resized_crop, not antialiased",
      ms::random_resized_crop({.width = side, .height = side, .antialias = false}));
  run("resize", ms::resize({side, side}));
  run("resize, not antialiased", ms::resize({.width = side, .height = side, .antialias = false}));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
