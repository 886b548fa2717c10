#include "workloads/command_list.h"

#include <string>
#include <unordered_map>

#include "protocol/ops/driver_command.h"
#include "protocol/text.h"
#include "workloads/input/lines.h"

namespace convwatch {
namespace {

// A search is not a use of the layer, so it counts only where the log holds no use.
class Uses {
 public:
  void add(const std::string& problem, CommandSource source) {
    const auto [place, is_new] = index_.try_emplace(problem, entries_.size());
    if (is_new) entries_.push_back({problem});
    Entry& entry = entries_[place->second];
    ++(source == CommandSource::logged_find ? entry.searches : entry.calls);
  }

  std::vector<Layer> layers() const {
    std::vector<Layer> layers;
    layers.reserve(entries_.size());
    for (const Entry& entry : entries_) {
      layers.push_back({entry.problem, "", entry.calls > 0 ? entry.calls : entry.searches});
    }
    return layers;
  }

 private:
  struct Entry {
    std::string problem;
    std::int64_t calls = 0;
    std::int64_t searches = 0;
  };

  std::vector<Entry> entries_;
  std::unordered_map<std::string, std::size_t> index_;
};

void read_line(const input::Line& line, CommandSource source, Uses& uses, input::Diagnostics& diagnostics) {
  const std::optional<DriverCommand> command = parse_driver_command(line.text);
  if (!command) {
    if (!line.typed) diagnostics.warn(line.number, "skipped a line with no MIOpenDriver command", line.text);
    return;
  }
  for (const std::string& flag : command->unknown_flags) {
    if (source == CommandSource::person)
      throw InputError(excerpt(flag) + " is not a flag of MIOpenDriver conv");
    diagnostics.warn(line.number, "ignored the unknown flag " + excerpt(flag));
  }
  for (const std::string& note : command->notes) diagnostics.warn(line.number, note);
  for (const std::string& problem : command->problems) uses.add(problem, source);
}

}  // namespace

std::vector<Layer> read_command_list(std::string_view text, input::Diagnostics& diagnostics) {
  Uses uses;
  input::LineReader lines(text);
  while (const std::optional<input::Line> line = lines.next()) {
    const CommandSource source = command_source(line->text);
    try {
      read_line(*line, source, uses, diagnostics);
    } catch (const UnsupportedCommand& error) {
      diagnostics.warn(line->number, std::string("skipped a command: ") + error.what());
    } catch (const InputError& error) {
      // A person can mend a list. A log is torn wherever two processes wrote at once.
      if (source == CommandSource::person) throw diagnostics.error(line->number, error.what());
      diagnostics.warn(line->number, std::string("skipped a command: ") + error.what());
    }
  }
  std::vector<Layer> layers = uses.layers();
  if (layers.empty()) throw diagnostics.error("holds no convolution that can be run");
  return layers;
}

}  // namespace convwatch
