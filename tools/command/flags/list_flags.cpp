#include "list_flags.hpp"

#include <map>

namespace millstream::command {

void add_list_flags(CLI::App& app, Common& common) {
  static const std::map<std::string, ListFormat> formats{
      {"auto", ListFormat::detect},     {"icdar", ListFormat::icdar},     {"tab", ListFormat::tab},
      {"space", ListFormat::space},     {"easyocr", ListFormat::easyocr}, {"csv", ListFormat::csv},
      {"mjsynth", ListFormat::mjsynth}, {"json", ListFormat::json},       {"lmdb", ListFormat::lmdb}};
  app.add_option_function<std::string>(
         "--list-format", [&common](const std::string& name) { common.list.format = formats.at(name); },
         "The form of the label lists")
      ->check(CLI::IsMember(formats))
      ->default_str("auto");
  add_path(app, "--image-root", common.list.image_root, "DIR",
           "Where the lists' paths start; by default each list's folder");
  add_path(app, "--encoding", common.list.encoding, "NAME",
           "Of label lists and word lists; by default UTF-8");
}

void describe(CLI::App& app, Dict& flags, Common& common) {
  app.add_option("lists", flags.lists, "Label lists")->type_name("FILE");
  add_output(app, "--out", flags.out, Output::dictionary, "The dictionary; if it exists, its ids are kept")
      ->required();
  add_path(app, "--from", flags.from, "FILE", "Start from this dictionary, and keep its ids");
  add_choice(app, "--format", flags.format,
             "plain is one symbol a line; by default that of --out, or counted", {"counted", "plain"});
  app.add_flag("--graphemes", flags.options.rules.graphemes,
               "A symbol is a grapheme cluster, not a code point");
  app.add_flag("--fold-case", flags.options.rules.fold_case,
               "Capitals are the same symbols as small letters");
  add_number(app, "--min-count", flags.options.min_count, "Add only symbols that occur this often");
  app.add_option("--alphabet", flags.options.alphabet, "Add these symbols, in this order, and no others")
      ->excludes("--min-count");
  app.add_flag("--space", flags.options.space, "Add a space, if there is none");
  add_list_flags(app, common);
  add_choice(app, "--on-error", common.on_error, "What a bad line does", {"fail", "skip"});
}

void describe(CLI::App& app, Check& flags, Common& common) {
  app.add_option("lists", flags.lists, "The label lists to train on")->type_name("FILE")->required();
  app.add_option("--test", flags.test, "The label lists to test on")->type_name("FILE");
  add_path(app, "--dict", flags.dict, "FILE", "The dictionary; by default that of the training lists");
  add_image(app, flags.image);
  for (const char* unused : {"--interpolation", "--antialias"}) app.remove_option(app.get_option(unused));
  add_numbers(app, "--filters", flags.architecture.filters,
              "As for train; their number sets the default pooling", whole(1, 4096));
  add_pooling(app, flags.architecture.pooling, "As for train");
  add_number(app, "--rare-below", flags.rare_below, "Report symbols that training has fewer of", whole(0));
  add_number(app, "--show", flags.show, "Findings to show of each kind; 0 is all", whole(0));
  add_list_flags(app, common);
}

}  // namespace millstream::command
