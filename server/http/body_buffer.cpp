#include "server/http/body_buffer.h"

#include <fmt/core.h>

#include <algorithm>

#include "server/http/limits.h"

namespace convwatch::server {
namespace {

constexpr std::size_t kSpareCapacity = 64;  // lets the JSON parser work in place

}  // namespace

BodyBuffer::BodyBuffer(const RequestHead& head, std::size_t limit, MemoryBudget& budget)
    : limit_(limit), share_(budget) {
  check_size(head.content_length);
  if (head.content_encoding == "gzip" || head.content_encoding == "x-gzip") {
    unzipper_.emplace();
  } else if (head.content_encoding.empty() || head.content_encoding == "identity") {
    expected_ = head.content_length;
  } else {
    throw HttpError(415,
                    "Content-Encoding: " + excerpt(head.content_encoding) + " is not supported; use gzip");
  }
}

void BodyBuffer::check_size(std::uint64_t bytes) const {
  if (bytes > limit_) {
    throw LimitError(fmt::format("body: is larger than the limit of {} MiB{}", limit_ >> 20,
                                 unzipper_ ? " once unzipped" : ""));
  }
}

void BodyBuffer::append(std::string_view bytes) {
  check_size(received_ += bytes.size());
  if (unzipper_) {
    if (!unzipper_->feed(bytes, [this](std::string_view piece) { keep(piece); })) {
      throw InputError("body: Content-Encoding is gzip, but the data is not");
    }
  } else {
    keep(bytes);
  }
}

void BodyBuffer::keep(std::string_view bytes) {
  const std::size_t size = body_.size() + bytes.size();
  check_size(size);
  if (!share_.grow(bytes.size())) throw HttpError(503, "the server has too many uploads in progress");
  // Reserved pages cost nothing until they are written. The copy that growing makes is outside the budget,
  // so only a small body may ever be copied.
  if (size + kSpareCapacity > body_.capacity()) {
    const std::size_t guess = 8 * size > Limits::kLargeUpload ? limit_ : std::min(8 * size, limit_);
    body_.reserve((expected_ > 0 ? expected_ : guess) + kSpareCapacity);
  }
  body_ += bytes;
}

std::string BodyBuffer::finish() {
  if (unzipper_ && !unzipper_->is_complete()) throw InputError("body: the gzip data is cut short");
  return std::move(body_);
}

}  // namespace convwatch::server
