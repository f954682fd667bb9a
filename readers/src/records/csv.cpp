#include "millstream/readers/detail/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <new>
#include <utility>

#include "millstream/readers/detail/text.hpp"

namespace millstream::detail {

class CsvReader::Parser {
 public:
  explicit Parser(char separator) : separator_(separator) {
    csv_init(&state_, CSV_STRICT);
    csv_set_delim(&state_, separator);
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&state_); }

  // libcsv is strict about every misplaced quote or about none, and stops in front of the fault.
  void add(std::string_view text) {
    if (cells_.empty()) cells_.reserve(std::ranges::count(text, separator_) + 1);
    for (parse(text, CSV_STRICT); !text.empty(); parse(text, CSV_STRICT)) {
      if (in_quotes()) {
        flaw_ = CsvCell::Flaw::text_after_quote;
        text.remove_prefix(std::min(text.find(separator_), text.size()));
      } else {
        std::string_view quote = text.substr(0, 1);
        parse(quote, 0);
        text.remove_prefix(1);
      }
    }
  }

  bool in_quotes() const { return state_.quoted != 0; }

  std::vector<CsvCell> finish() {
    if (in_quotes()) flaw_ = CsvCell::Flaw::open_quote;
    csv_fini(&state_, add_cell, nullptr, this);
    if (cells_.empty()) cells_.emplace_back("");
    return std::exchange(cells_, {});
  }

 private:
  /// Removes from `text` what libcsv has accepted.
  void parse(std::string_view& text, unsigned char options) {
    csv_set_opts(&state_, options);
    text.remove_prefix(csv_parse(&state_, text.data(), text.size(), add_cell, nullptr, this));
    if (csv_error(&state_) == CSV_ENOMEM) throw std::bad_alloc();
  }

  static void add_cell(void* text, std::size_t size, void* self) {
    Parser& parser = *static_cast<Parser*>(self);
    parser.cells_.emplace_back(std::string_view(static_cast<const char*>(text), size),
                               std::exchange(parser.flaw_, {}));
  }

  csv_parser state_{};
  char separator_;
  std::vector<CsvCell> cells_;
  CsvCell::Flaw flaw_ = CsvCell::Flaw::none;  // Of the cell that is being read.
};

CsvReader::CsvReader(char separator) : parser_(std::make_unique<Parser>(separator)) {}
CsvReader::~CsvReader() = default;

bool CsvReader::add_line(std::string_view line) {
  parser_->add(line);
  parser_->add("\n");
  return !parser_->in_quotes();
}

std::vector<CsvCell> CsvReader::take_row() { return parser_->finish(); }

std::vector<CsvCell> split_csv(std::string_view line, char separator) {
  if (line.find('"') != std::string_view::npos) {
    CsvReader reader(separator);
    reader.add_line(line);
    return reader.take_row();
  }
  // Most lines have no quote, and cutting those at their separators is much faster than parsing them.
  std::vector<CsvCell> cells;
  cells.reserve(std::ranges::count(line, separator) + 1);
  while (true) {
    const std::size_t end = std::ranges::find(line, separator) - line.begin();
    cells.emplace_back(trim(line.substr(0, end)));
    if (end == line.size()) return cells;
    line.remove_prefix(end + 1);
  }
}

bool ends_in_quotes(std::string_view line, char separator, bool in_quotes) {
  const auto starts_cell = [&](std::size_t at) {
    while (at > 0 && line[at - 1] != separator && (line[at - 1] == ' ' || line[at - 1] == '\t')) --at;
    return at == 0 || line[at - 1] == separator;
  };
  for (std::size_t at = line.find('"'); at != std::string_view::npos; at = line.find('"', at + 1)) {
    if (in_quotes && line.substr(at + 1).starts_with('"')) {
      ++at;
    } else {
      in_quotes = !in_quotes && starts_cell(at);
    }
  }
  return in_quotes;
}

}  // namespace millstream::detail
