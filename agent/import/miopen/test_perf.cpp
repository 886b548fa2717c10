#include <fmt/format.h>

#include <algorithm>

#include "agent/import/dates.h"
#include "agent/import/formats.h"
#include "agent/import/miopen/driver_output.h"
#include "agent/import/miopen/driver_results.h"
#include "agent/import/miopen/find_db_key.h"
#include "agent/import/values.h"
#include "protocol/miopen_names/solver_names.h"
#include "workloads/input/cells.h"
#include "workloads/input/command_warnings.h"
#include "workloads/input/file.h"
#include "workloads/input/lines.h"
#include "workloads/input/scan.h"

// The CSV of MIOpen's test/test_perf.py: Driver,k_time,wall_time,solver_id,solver_name,fdb_key.
namespace convwatch::agent {
namespace {

using input::Cells;

Cells split_row(const input::Line& line, char separator, std::size_t columns = 0) {
  Cells cells = input::split_cells(line.text, separator, columns).value_or(Cells());
  if (separator == '\t') cells.insert(cells.begin(), line.indent_tabs, "");
  return cells;
}

struct Header {
  char separator = ',';
  Cells headings;  // in lower case, with _ for a space

  std::string_view cell(const Cells& row, std::string_view heading) const {
    const auto at = static_cast<std::size_t>(std::ranges::find(headings, heading) - headings.begin());
    return at < std::min(row.size(), headings.size()) ? std::string_view(row[at]) : "";
  }
};

std::optional<Header> find_header(const input::Line& line) {
  if (!input::contains_any(line.text, {"time", "Time", "TIME"})) return std::nullopt;
  for (const char separator : {',', ';', '\t', '|'}) {
    Header header{separator, split_row(line, separator)};
    for (std::string& heading : header.headings) {
      heading = input::lower_case(heading);
      std::ranges::replace(heading, ' ', '_');
    }
    if (std::ranges::count(header.headings, "driver") > 0 &&
        std::ranges::count(header.headings, "k_time") > 0)
      return header;
  }
  return std::nullopt;
}

// A spreadsheet may have given it a decimal comma. The script writes no separator of thousands.
double parse_time(std::string_view cell, char separator) {
  std::string text(cell);
  if (text.find('.') == std::string::npos) {
    const std::size_t comma = text.find(',');
    if (separator != ';' && comma != std::string::npos && text.size() - comma == 4 && text[0] != '0') {
      throw InputError(
          "its k_time may have a decimal comma or a separator of thousands; write it with a point");
    }
    std::ranges::replace(text, ',', '.');
  } else if (text.find(',') < text.find('.')) {
    std::erase(text, ',');
  }
  const std::optional<double> ms = input::to_real(text);
  if (!ms || !is_usable_time(*ms)) throw InputError("its k_time is not a number of ms above 0");
  return *ms;
}

// pandas writes an id as 84.0, and the script cuts a name at its first < or -.
Solver parse_solver(std::string_view id, std::string_view name) {
  id = id.substr(0, id.find_first_of(".,"));
  if (id.empty())
    return name.empty() || name == "UNKNOWN" ? Solver{} : miopen::solver_with_name(as_name(name));
  const Solver known = driver_output::parse_solution(id);
  return known.name.starts_with(name) ? known : driver_output::parse_solution(fmt::format("{}/{}", id, name));
}

// The key is what MIOpen ran. A transposed problem's key has its sides swapped, and is not compared.
void check_key(std::string_view key, const DriverCommand& command, std::size_t line,
               input::Diagnostics& diagnostics) {
  std::optional<ConvProblem> ran;
  try {
    if (key.empty() || parse_conv_key(command.problems.back()).transposed) return;
    ran = parse_find_db_key(key);
  } catch (const InputError&) {
    return;  // the script may have caught other text, which says nothing against the command
  }
  if (ran && std::ranges::count(command.problems, to_key(*ran)) > 0) return;
  diagnostics.warn(line, fmt::format("took the command's {}, though the row's fdb_key is {}",
                                     command.problems.back(), ran ? to_key(*ran) : as_name(key)));
}

DriverMeasurement read_row(const Header& header, const input::Line& line, input::Diagnostics& diagnostics) {
  const Cells row = split_row(line, header.separator, header.headings.size());
  // A cell too many or too few shifts the others, and a row that is cut short may have lost digits.
  const auto filled = [](const Cells& cells) {
    return std::ranges::find_if_not(cells.rbegin(), cells.rend(), &std::string::empty).base() - cells.begin();
  };
  const auto time_column = std::ranges::find(header.headings, "k_time") - header.headings.begin();
  const bool ends_in_time = std::ssize(row) == time_column + 1 && filled(header.headings) > std::ssize(row);
  if (filled(row) > filled(header.headings) || ends_in_time)
    throw InputError("its cells do not match the header's");
  const std::string_view driver = header.cell(row, "driver");
  const std::optional<DriverCommand> command = parse_driver_command(driver);
  if (!command) throw InputError("it has no MIOpenDriver command");
  input::warn_of(*command, line.number, diagnostics);
  check_key(header.cell(row, "fdb_key"), *command, line.number, diagnostics);
  if (command->problems.size() > 1) {
    diagnostics.warn(line.number,
                     "the command runs several directions, but test_perf.py keeps only the last one's time");
  }

  DriverMeasurement run{imported_key(*command, command->problems.back()),
                        {},
                        command->forces_solver ? SolverChoice::forced : SolverChoice::library_pick,
                        line.number};
  Measurement& measurement = run.measurement;
  measurement.solver = parse_solver(header.cell(row, "solver_id"), header.cell(row, "solver_name"));
  if (!command->solver_id.empty()) measurement.solver = solver_of(*command);
  const std::string time = input::lower_case(header.cell(row, "k_time"));
  // The script takes the last line that names the driver for the command, and that may be the shell's.
  if (const auto failure = driver_output::parse_failure_of_command(driver)) {
    measurement.status = failure->status;
    measurement.detail = as_text(driver);
  } else if (time.empty() || time == "nan" || time == "none" || time == "na" || time == "n/a" ||
             time == "-") {
    measurement.status = Status::error;
    measurement.detail = "test_perf.py recorded no time, so MIOpenDriver failed";
  } else {
    measurement.time_ms = {parse_time(time, header.separator)};
  }
  return run;
}

}  // namespace

bool is_test_perf_header(std::string_view line) {
  return find_header({.text = line}).has_value();
}

Imported read_test_perf(std::string_view text, std::string_view path, input::Diagnostics& diagnostics) {
  std::optional<Header> header;
  std::vector<DriverMeasurement> runs;
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) {
    if (input::trim(line->text, "-|:,;\" \t").empty() || line->typed) continue;
    try {
      if (std::optional<Header> next = find_header(*line)) {
        if (header)
          diagnostics.warn(line->number,
                           "a second header: if its rows are of another night, import each night as a file");
        header = std::move(next);
      } else if (header) {
        runs.push_back(read_row(*header, *line, diagnostics));
      } else if (!input::contains(line->text.substr(0, 5), "sep=")) {  // Excel's hint
        throw InputError("it comes before the header Driver,k_time,...");
      }
    } catch (const InputError& error) {
      diagnostics.warn(line->number, std::string("skipped a row, as ") + error.what(), line->text);
    }
  }
  return {.results = merge_runs(std::move(runs), diagnostics),
          .environment = {{"library", "miopen"}},
          .suite = input::suite_name_of(path, "miopen-test-perf"),
          .build_date = date_in_path(path.substr(path.rfind('/') + 1))};
}

}  // namespace convwatch::agent
