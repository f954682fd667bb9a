#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace millstream::detail {

struct CsvCell {
  /// The caller decides whether a flaw matters, and names the cell in its own terms.
  enum class Flaw : std::uint8_t { none, open_quote, text_after_quote };

  explicit CsvCell(std::string_view text, Flaw flaw = Flaw::none) : text(text), flaw(flaw) {}

  /// Without the quotes that enclose the cell and the blanks outside them, and with "" made one quote.
  std::string text;
  Flaw flaw;
};

/// Makes rows of cells from the lines of a table. A quote inside a cell that does not start with one is
/// ordinary text, as in 5" disk.
class CsvReader {
 public:
  explicit CsvReader(char separator);
  ~CsvReader();

  /// Takes a line without its line end. Returns false if a quote is still open, so that the row may go on in
  /// the next line.
  bool add_line(std::string_view line);
  /// Ends the row, and returns its cells. A blank line has one, which is empty.
  std::vector<CsvCell> take_row();

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

/// The cells of a row that is one line.
std::vector<CsvCell> split_csv(std::string_view line, char separator);

/// Whether a quote is open at the end of a line, as CsvReader would find, but without making any cells.
/// `in_quotes` says that one was open at its start.
bool ends_in_quotes(std::string_view line, char separator, bool in_quotes = false);

}  // namespace millstream::detail
