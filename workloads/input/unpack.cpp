#include "workloads/input/unpack.h"

#include <bzlib.h>
#include <fmt/format.h>

#include <memory>
#include <new>
#include <vector>

#include "protocol/gzip.h"
#include "protocol/input_error.h"

namespace convwatch::input {
namespace {

using Output = std::function<void(std::string_view)>;

void unpack_gzip(std::string_view bytes, const Output& output) {
  Unzipper unzipper;
  if (!unzipper.feed(bytes, output)) throw InputError("the gzip data is damaged");
  if (!unzipper.is_complete()) throw InputError("the gzip data is cut short");
}

// Unpacks the first stream of `bytes` and gives back what follows it.
std::string_view unpack_bzip2_stream(std::string_view bytes, const Output& output) {
  bz_stream stream{};
  if (BZ2_bzDecompressInit(&stream, 0, 0) != BZ_OK) throw std::bad_alloc();
  const std::unique_ptr<bz_stream, decltype(&BZ2_bzDecompressEnd)> owner(&stream, BZ2_bzDecompressEnd);
  stream.next_in = const_cast<char*>(bytes.data());
  stream.avail_in = static_cast<unsigned>(bytes.size());
  std::vector<char> block(std::size_t{1} << 16);
  while (true) {
    stream.next_out = block.data();
    stream.avail_out = static_cast<unsigned>(block.size());
    const int status = BZ2_bzDecompress(&stream);
    if (status != BZ_OK && status != BZ_STREAM_END) throw InputError("the bzip2 data is damaged");
    const std::size_t size = block.size() - stream.avail_out;
    output({block.data(), size});
    if (status == BZ_STREAM_END) return bytes.substr(bytes.size() - stream.avail_in);
    if (size == 0 && stream.avail_in == 0) throw InputError("the bzip2 data is cut short");
  }
}

bool is_gzip(std::string_view bytes) {
  return bytes.starts_with("\x1F\x8B");
}

}  // namespace

bool is_packed(std::string_view bytes) {
  return is_gzip(bytes) ||
         (bytes.starts_with("BZh") && bytes.size() > 3 && bytes[3] >= '1' && bytes[3] <= '9');
}

std::string unpack(std::string_view bytes, std::size_t max_bytes) {
  std::string out;
  const Output keep = [&](std::string_view piece) {
    if (out.size() + piece.size() > max_bytes) {
      throw LimitError(fmt::format("unpacks to more than {} MiB", max_bytes >> 20));
    }
    out += piece;
  };
  if (is_gzip(bytes)) {
    unpack_gzip(bytes, keep);
  } else {
    while (!bytes.empty()) bytes = unpack_bzip2_stream(bytes, keep);
  }
  return out;
}

}  // namespace convwatch::input
