#include "protocol/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "protocol/input_error.h"

namespace convwatch {
namespace {

constexpr int kGzipWindow = MAX_WBITS + 16;

void set_input(z_stream& stream, std::string_view input) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = static_cast<uInt>(input.size());
}

template <class Buffer>
void set_output(z_stream& stream, Buffer& buffer) {
  stream.next_out = reinterpret_cast<Bytef*>(buffer.data());
  stream.avail_out = static_cast<uInt>(buffer.size());
}

}  // namespace

std::string gzip(std::string_view data, Compression compression) {
  const int level = compression == Compression::fast ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
  z_stream stream{};
  if (deflateInit2(&stream, level, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  std::string zipped(deflateBound(&stream, data.size()), '\0');
  set_input(stream, data);
  set_output(stream, zipped);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END || stream.total_in != data.size()) {
    throw LimitError("the data is too large to compress");
  }
  zipped.resize(stream.total_out);
  return zipped;
}

void Unzipper::End::operator()(z_stream_s* stream) const {
  inflateEnd(stream);
  delete stream;
}

Unzipper::Unzipper() : stream_(new z_stream{}) {
  if (inflateInit2(stream_.get(), kGzipWindow) != Z_OK) throw std::bad_alloc();
}

bool Unzipper::feed(std::string_view input, const std::function<void(std::string_view)>& output) {
  if (input.empty()) return true;
  set_input(*stream_, input);
  std::array<char, 32'768> piece;
  do {
    if (ended_ && inflateReset(stream_.get()) != Z_OK) throw std::bad_alloc();  // gzip files may be joined
    set_output(*stream_, piece);
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return false;
    ended_ = status == Z_STREAM_END;
    output({piece.data(), piece.size() - stream_->avail_out});
  } while (stream_->avail_in > 0 || (!ended_ && stream_->avail_out == 0));
  return true;
}

}  // namespace convwatch
