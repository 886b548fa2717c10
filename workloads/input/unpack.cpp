#include "workloads/input/unpack.h"

#include <bzlib.h>
#include <fmt/format.h>
#include <zlib.h>

#include <memory>
#include <new>
#include <vector>

#include "protocol/input_error.h"

namespace convwatch::input {
namespace {

enum class Progress { more, finished, damaged };

struct Bzip2 {
  using Stream = bz_stream;
  static constexpr std::string_view kName = "bzip2";

  static bool open(Stream* stream) { return BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK; }
  static void close(Stream* stream) { BZ2_bzDecompressEnd(stream); }
  static Progress step(Stream* stream) {
    const int status = BZ2_bzDecompress(stream);
    return status == BZ_OK           ? Progress::more
           : status == BZ_STREAM_END ? Progress::finished
                                     : Progress::damaged;
  }
};

struct Gzip {
  using Stream = z_stream;
  static constexpr std::string_view kName = "gzip";

  static bool open(Stream* stream) { return inflateInit2(stream, MAX_WBITS + 16) == Z_OK; }
  static void close(Stream* stream) { inflateEnd(stream); }
  static Progress step(Stream* stream) {
    const int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_STREAM_END) return Progress::finished;
    return status == Z_OK || status == Z_BUF_ERROR ? Progress::more : Progress::damaged;
  }
};

// Appends the first stream of `bytes` to `out` and gives back what follows it.
template <class Format>
std::string_view unpack_stream(std::string_view bytes, std::string& out, std::size_t max_bytes) {
  typename Format::Stream stream{};
  using Buffer = decltype(stream.next_in);
  if (!Format::open(&stream)) throw std::bad_alloc();
  const std::unique_ptr<typename Format::Stream, decltype(&Format::close)> owner(&stream, Format::close);
  stream.next_in = reinterpret_cast<Buffer>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<unsigned>(bytes.size());
  std::vector<char> block(std::size_t{1} << 16);
  while (true) {
    stream.next_out = reinterpret_cast<Buffer>(block.data());
    stream.avail_out = static_cast<unsigned>(block.size());
    const Progress progress = Format::step(&stream);
    if (progress == Progress::damaged) throw InputError(fmt::format("the {} data is damaged", Format::kName));
    const std::size_t size = block.size() - stream.avail_out;
    if (out.size() + size > max_bytes) {
      throw LimitError(fmt::format("unpacks to more than {} MiB", max_bytes >> 20));
    }
    out.append(block.data(), size);
    if (progress == Progress::finished) return bytes.substr(bytes.size() - stream.avail_in);
    if (size == 0 && stream.avail_in == 0) {
      throw InputError(fmt::format("the {} data is cut short", Format::kName));
    }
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
  const auto next = is_gzip(bytes) ? unpack_stream<Gzip> : unpack_stream<Bzip2>;
  std::string out;
  while (!bytes.empty()) bytes = next(bytes, out, max_bytes);
  return out;
}

}  // namespace convwatch::input
