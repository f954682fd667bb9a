// A sample type of your own: parsed, cached, bucketed, padded and resumed.

#include <iostream>
#include <millstream/pipeline.hpp>
#include <sstream>
#include <string>

namespace ms = millstream;

struct Review {
  std::vector<std::int32_t> words;
  float stars = 0;
};

/// Makes it batchable.
void columns(const Review& review, ms::Columns& out) {
  out.ragged("words", review.words);
  out.dense("stars", review.stars);
}

/// Lets the memory limit weigh it, and a disk cache store it.
auto fields(Review& review) { return std::tie(review.words, review.stars); }

Review parse(const std::string& line) {
  std::istringstream numbers(line);
  Review review;
  if (!(numbers >> review.stars)) throw ms::Error("the line does not start with its stars");
  for (std::int32_t word = 0; numbers >> word;) review.words.push_back(word);
  return review;
}

int main() try {
  const auto lines = ms::items<std::string>({"4.5 7 1 9", "1 3 3 8 2 5 6", "terrible", "3 4", "5 2 2"});
  const auto length = [](const Review& review) { return review.words.size(); };
  const auto batches = lines | ms::map({.name = "parse", .version = "1"}, parse) | ms::cache("review_cache") |
                       ms::bucket(2, length, {.bounds = {4}}) | ms::pad("words");

  std::optional<ms::Position> after_first;
  auto run = batches.open({.on_error = ms::OnError::skip});
  for (const ms::Batch& batch : run) {
    std::cout << "words " << ms::to_string(batch["words"].shape()) << '\n';
    if (!after_first) after_first = run.position();
  }

  auto rest = batches.open({.from = after_first, .on_error = ms::OnError::skip});
  std::cout << "resumed with " << std::ranges::distance(rest) << " batches to go\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
