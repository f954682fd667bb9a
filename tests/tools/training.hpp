#pragma once

#include "millstream/pipeline/random.hpp"
#include "millstream/trainer/checkpoint.hpp"
#include "support/idx.hpp"
#include "tools/command.hpp"

/// Generated data for each model.
class Training : public Command {
 public:
  /// Noise, and two bright rows whose place is the label.
  void write_digits(const std::string& stem, std::uint32_t count) const {
    ms::Random random({count});
    std::string pixels;
    std::string labels;
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint64_t label = random.below(10);
      labels += static_cast<char>(label);
      for (std::uint64_t at = 0; at < 784; ++at)
        pixels += static_cast<char>(random.below(60) + (at / 56 == label + 2 ? 190 : 0));
    }
    folder.write(stem + "-images-idx3-ubyte", idx_file({count, 28, 28}, pixels));
    folder.write(stem + "-labels-idx1-ubyte", idx_file({count}, labels));
  }

  /// A click follows from the site and the banner's place, but for one row in ten.
  void write_avazu(const std::string& name, int rows) const {
    ms::Random random({7});
    std::string text =
        "id,click,hour,C1,banner_pos,site_id,site_category,app_id,app_category,device_id,device_type,device_"
        "conn_type\n";
    for (int row = 0; row < rows; ++row) {
      const std::uint64_t site = random.below(8);
      const std::uint64_t banner = random.below(2);
      const bool click = (site < 3 || banner == 1) != (random.below(10) == 0);
      text += std::to_string(row) + (click ? ",1" : ",0") + ",14102107,1005," + std::to_string(banner) +
              ",s" + std::to_string(site) + ",c,a,k,d,1,2\n";
    }
    folder.write(name, text);
  }

  /// With dimensions that keep checkpoints small.
  void write_clicks(int rows) const {
    ms::Random random({9});
    std::string text;
    for (int row = 0; row < rows; ++row) {
      const std::uint64_t index = random.below(50);
      text += std::to_string(random.below(6)) + '\t' + std::to_string(index) + ":0.5\t" +
              (index < 20 ? "1\n" : "0\n");
    }
    folder.write("clicks.txt", text);
    folder.write("data.meta.txt", "dnn_input_dim: 6\nlr_input_dim: 50\n");
  }

  /// Three people's homes, and a question about one. It also writes glove.txt, which has one more town.
  void write_squad(const std::string& name, int questions, std::uint64_t seed) const {
    std::vector<std::string> people{"Ada", "Bo", "Cy", "Di", "Zoë"};
    const std::vector<std::string> towns{"Old Oslo", "Old Rome", "Lima", "New Bern"};
    ms::Random random({seed});
    json paragraphs;
    for (int i = 0; i < questions; ++i) {
      const std::uint64_t asked = random.below(3);
      std::string context;
      json question{{"id", name + std::to_string(i)}};
      for (std::uint64_t k = 0; k < 3; ++k) {
        std::swap(people[k], people[k + random.below(people.size() - k)]);
        const std::string& town = towns[random.below(towns.size())];
        context += people[k] + " lives in ";
        if (k == asked) {
          question["question"] = "Where does " + people[k] + " live?";
          question["answers"][0] = {
              {"text", town}, {"answer_start", std::ssize(context) - std::ranges::count(context, '\xC3')}};
        }
        context += town + ". ";
      }
      paragraphs.push_back({{"context", context}, {"qas", json::array({question})}});
    }
    folder.write(name, json{{"data", {{{"paragraphs", paragraphs}}}}}.dump());

    std::string glove;
    ms::Random numbers({1});
    for (const char* word : {".", "in", "lives", "where", "old", "new", "oslo", "rome", "lima", "bern", "ada",
                             "bo", "cy", "di", "zoë", "quito"}) {
      glove += word;
      for (int i = 0; i < 6; ++i) glove += ' ' + std::to_string(numbers.normal());
      glove += '\n';
    }
    folder.write("glove.txt", glove);
  }

  /// What goes before a command to run it in so many processes. Unless it is quiet, the launcher may put a
  /// notice of its own between two lines of the log. Ranks yield while they wait, since other tests share
  /// their cores.
  static std::string on_ranks(int ranks) {
    return "timeout 120 " MPIEXEC
           " --mca orte_execute_quiet 1 --allow-run-as-root --oversubscribe --bind-to none"
           " --mca btl self,vader --mca mpi_yield_when_idle 1 -np " +
           std::to_string(ranks);
  }

  /// Between the parameters of two runs' latest checkpoints.
  float largest_difference(const std::string& run, const std::string& other) const {
    const auto first = ms::Checkpoint::load(folder / (run + "/latest.tar.gz"));
    const auto second = ms::Checkpoint::load(folder / (other + "/latest.tar.gz"));
    float largest = 0;
    for (const ms::Parameter& parameter : first.parameters()) {
      const ms::Tensor a = first.values(parameter);
      const ms::Tensor b = second.values(parameter);
      for (std::size_t i = 0; i < a.size(); ++i)
        largest = std::max(largest, std::abs(a.values<float>()[i] - b.values<float>()[i]));
    }
    return largest;
  }

  bool exists(const std::string& name) const { return std::filesystem::exists(folder / name); }
};
