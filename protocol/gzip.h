#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace convwatch {

enum class Compression { fast, small };

// Throws LimitError for 4 GiB or more.
std::string gzip(std::string_view data, Compression compression);

// Unzips data as it arrives, so that its true size is known before it is held.
class Unzipper {
 public:
  Unzipper();

  // Passes the output on in small pieces. False if the input is not gzip data, or is damaged.
  [[nodiscard]] bool feed(std::string_view input, const std::function<void(std::string_view)>& output);

  // False if the data so far stops short.
  bool is_complete() const { return ended_; }

 private:
  struct End {
    void operator()(z_stream_s* stream) const;
  };

  std::unique_ptr<z_stream_s, End> stream_;
  bool ended_ = false;
};

}  // namespace convwatch
