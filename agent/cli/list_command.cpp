#include <fmt/format.h>

#include "agent/cli/commands.h"
#include "agent/cli/console.h"
#include "agent/report/cells.h"
#include "agent/report/page.h"
#include "protocol/ops/driver_command.h"
#include "protocol/ops/facts.h"

namespace convwatch::agent {
namespace {

std::string suites_table() {
  Table table{{{"suite"}, {"description"}}};
  for (const BuiltInSuite& suite : built_in_suites()) table.rows.push_back({suite.name, suite.description});
  Page page(Markup::text);
  page.table(table);
  page.line("`convwatch-agent list SUITE` shows a suite's problems.");
  return page.str();
}

std::string_view suite_file(const std::string& name) {
  for (const BuiltInSuite& suite : built_in_suites()) {
    if (suite.name == name) return suite.text;
  }
  throw InputError("--format file: " + excerpt(name) + " is not a built-in suite");
}

std::string layers_table(const Suite& suite) {
  Table table{{{"layer"}, {"count", Table::Align::right}, {"GFLOP", Table::Align::right}, {"problem"}}};
  for (const Layer& layer : suite.layers) {
    table.rows.push_back({layer.name, std::to_string(layer.count),
                          fmt::format("{:.2f}", facts_of(layer.problem).flops.value_or(0) / 1e9),
                          layer.problem});
  }
  Page page(Markup::text);
  page.table(table);
  page.line(suite.name + ": " + counted(suite.layers.size(), "problem"));
  return page.str();
}

std::string listing(const ListCommand& command) {
  if (command.suite.empty()) return suites_table();
  if (command.format == ListFormat::file) return std::string(suite_file(command.suite));
  const Suite suite = load_suite(command.suite, command.layers);
  for (const std::string& warning : suite.warnings) say(warning);
  if (command.format == ListFormat::table) return layers_table(suite);
  std::string lines;
  for (const Layer& layer : suite.layers) {
    lines += (command.format == ListFormat::keys ? layer.problem : driver_command_of(layer.problem)) + "\n";
  }
  return lines;
}

}  // namespace

Exit execute(const ListCommand& command) {
  print(listing(command));
  return Exit::pass;
}

}  // namespace convwatch::agent
