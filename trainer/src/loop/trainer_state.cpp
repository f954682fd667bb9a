#include "trainer_state.hpp"

#include "checkpoint/json.hpp"

namespace millstream::detail {

struct StoredScores {
  static Json write(const Scores& scores) {
    return {{"samples", scores.samples},
            {"left_out", scores.left_out},
            {"first_left_out", scores.first_left_out},
            {"loss", scores.loss},
            {"ratios", scores.metrics.ratios_},
            {"rankings", scores.metrics.rankings_}};
  }

  static Scores read(const Json& json) {
    Scores scores{json.at("samples"), json.at("left_out"), json.at("first_left_out"), json.at("loss")};
    json.at("ratios").get_to(scores.metrics.ratios_);
    json.at("rankings").get_to(scores.metrics.rankings_);
    return scores;
  }
};

// As CBOR, which unlike JSON keeps a loss that is not finite.
Scores pooled(const Ranks& ranks, const Scores& own) {
  if (ranks.count() == 1) return own;
  std::string packed;
  Json::to_cbor(Json::array({StoredScores::write(own), own.skipped}), packed);
  Scores all;
  for (const std::string& bytes : ranks.gather(packed)) {
    const Json parts = Json::from_cbor(bytes);
    Scores scores = StoredScores::read(parts[0]);
    scores.skipped = parts[1];
    all += scores;
  }
  return all;
}

std::string TrainerState::json() const {
  return json_text({{"updates", updates},
                    {"samples", samples},
                    {"pass", pass.number},
                    {"batches", pass.batches},
                    {"position", pass.position ? to_string(*pass.position) : ""},
                    {"scores", StoredScores::write(pass.scores)},
                    {"last_pass", StoredScores::write(last_pass)},
                    {"average",
                     {{"count", window.count},
                      {"old_count", window.old_count},
                      {"shortest", window.shortest},
                      {"longest", window.longest}}},
                    {"first_cost", costs.first_cost},
                    {"costly_in_a_row", costs.in_a_row},
                    {"costly_in_all", costs.in_all}});
}

TrainerState TrainerState::parse(const std::string& text) try {
  const Json json = Json::parse(text);
  const Json& average = json.at("average");
  const std::string position = json.at("position");
  return {json.at("updates"),
          json.at("samples"),
          {json.at("pass"), json.at("batches"),
           position.empty() ? std::nullopt : std::optional(Position::parse(position)),
           StoredScores::read(json.at("scores"))},
          StoredScores::read(json.at("last_pass")),
          {average.at("count"), average.at("old_count"), average.at("shortest"), average.at("longest")},
          {json.value("first_cost", 0.0), json.value("costly_in_a_row", 0), json.value("costly_in_all", 0)}};
} catch (const Json::exception& error) {
  throw Error(std::string("the trainer's state is damaged: ") + error.what());
}

}  // namespace millstream::detail
