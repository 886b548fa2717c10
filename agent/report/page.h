#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace convwatch::agent {

enum class Markup { text, markdown };

struct Table {
  enum class Align { left, right };
  struct Column {
    std::string title;
    Align align = Align::left;
  };

  std::vector<Column> columns;  // one whose cells are all empty is not shown
  std::vector<std::vector<std::string>> rows;
};

// A report, written once for terminals and for Markdown. Whatever it is given comes out as plain text.
class Page {
 public:
  explicit Page(Markup markup) : markup_(markup) {}

  void heading(std::string_view text);
  void line(std::string_view text);
  void item(std::string_view text, std::string_view url = {});
  void command(std::string_view text);
  void table(const Table& table);

  const std::string& str() const { return out_; }

 private:
  std::string escaped(std::string_view text) const;
  void separate();

  Markup markup_;
  std::string out_;
};

}  // namespace convwatch::agent
