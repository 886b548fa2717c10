#include "workloads/input/file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <system_error>

#include "protocol/input_error.h"
#include "protocol/text.h"
#include "workloads/input/scan.h"
#include "workloads/input/unpack.h"

namespace convwatch::input {
namespace {

using ByteOrder = boost::endian::order;

// By its byte-order mark or, without one, by the zero bytes of its first two characters.
std::optional<ByteOrder> utf16_order(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return ByteOrder::little;
  if (bytes.starts_with("\xFE\xFF")) return ByteOrder::big;
  if (bytes.size() < 4) return std::nullopt;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] != 0 && bytes[3] == 0) return ByteOrder::little;
  if (bytes[0] == 0 && bytes[1] != 0 && bytes[2] == 0 && bytes[3] != 0) return ByteOrder::big;
  return std::nullopt;
}

std::string from_utf16(std::string_view bytes, ByteOrder order) {
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), units.size() * 2);
  for (char16_t& unit : units) unit = boost::endian::conditional_reverse(unit, order, ByteOrder::native);
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

void refuse_binary(std::string_view text) {
  if (text.starts_with("SQLite format 3")) {
    throw InputError("is an SQLite database; a find-db is text, named *.fdb.txt or *.ufdb.txt");
  }
  if (text.starts_with("PK\x03\x04")) throw InputError("is a zip archive or a spreadsheet; save it as text");
  if (text.starts_with("version https://git-lfs."))
    throw InputError("is a Git LFS pointer; run git lfs pull");
  // Only the start counts: a crash can leave zero bytes at the end of a good log.
  if (text.substr(0, 64).find('\0') != std::string_view::npos) {
    throw InputError("is not text (UTF-8 or UTF-16), bzip2 or gzip");
  }
}

// The length of the date, and the time after it, that `text` begins with.
std::size_t date_length(std::string_view text) {
  if (fits(text, "2099.99.99")) return std::min(text.size(), text.find_first_not_of("0123456789-_:TZ", 10));
  if (fits(text, "99-99-2099") || fits(text, "99.99.2099")) return 10;
  if (!text.starts_with("20") ||
      (!fits(text, "9999-99-99") && !fits(text, "9999_99_99") && !fits(text, "99999999"))) {
    return 0;
  }
  return std::min(text.size(), text.find_first_not_of("0123456789-_:TZ"));
}

// Browsers and file managers name a second copy "a (1)", "a - Copy" or "a copy".
std::string_view without_copy_mark(std::string_view stem) {
  const std::string_view mark = stem.substr(std::min(stem.size(), stem.rfind('(')));
  if (mark.ends_with(')') && mark.size() <= 4 && to_integer(trim(mark, "()")))
    stem = trim(stem.substr(0, stem.size() - mark.size()));
  for (const std::string_view words : {" - Copy", " copy"}) {
    if (stem.ends_with(words)) stem.remove_suffix(words.size());
  }
  return stem;
}

}  // namespace

std::string read_file(const std::string& path) {
  const auto refuse = [&] {
    return InputError(fmt::format("{}: {}", display_name(path), std::generic_category().message(errno)));
  };
  const auto close = [](std::FILE* file) {
    if (file != stdin) std::fclose(file);
  };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin
                                                                     : std::fopen(path.c_str(), "rb"));
  if (!file) throw refuse();
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (const std::size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (bytes.size() + size > kMaxBytes) {
      throw LimitError(fmt::format("{}: is larger than {} MiB", display_name(path), kMaxBytes >> 20));
    }
    bytes.append(block.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw refuse();
  return bytes;
}

std::string decode(std::string bytes, std::string_view path, std::size_t max_bytes) {
  try {
    if (is_packed(bytes)) bytes = unpack(bytes, max_bytes);
    if (const auto order = utf16_order(bytes)) bytes = from_utf16(bytes, *order);
    refuse_binary(bytes);
    return bytes;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", display_name(path), error.what()));
  }
}

std::string display_name(std::string_view path) {
  return path == "-" ? "standard input" : one_line(clean_text(path, 1024));
}

std::string suite_name_of(std::string_view path, std::string_view otherwise) {
  if (path.starts_with("/dev/") || path.starts_with("/proc/")) return std::string(otherwise);
  std::string_view file = path.substr(path.rfind('/') + 1);
  if (file.ends_with(".gz") || file.ends_with(".bz2")) file = file.substr(0, file.rfind('.'));
  const std::size_t dot = file.rfind('.');
  if (dot != std::string_view::npos && !fits(file.substr(dot), ".9")) file = file.substr(0, dot);
  file = without_copy_mark(file);

  std::string name;
  while (!file.empty()) {
    const std::size_t date = date_length(file);
    if (date == 0) name += file[0] == ' ' ? '-' : file[0];
    file.remove_prefix(std::max<std::size_t>(date, 1));
  }
  const std::string clean = one_line(clean_text(name, 200));
  const std::string_view trimmed = trim(clean, "-_. ");
  return std::string(trimmed.empty() ? otherwise : trimmed);
}

}  // namespace convwatch::input
