#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;

namespace convwatch::server {

std::string gzip(std::string_view data);

// Unzips a request body as it arrives, so that its true size is known before it is held.
class Unzipper {
 public:
  Unzipper();

  // Passes the output on in small pieces. Throws InputError.
  void feed(std::string_view input, const std::function<void(std::string_view)>& output);

  // Throws InputError if the data stopped short.
  void finish() const;

 private:
  struct End {
    void operator()(z_stream_s* stream) const;
  };

  std::unique_ptr<z_stream_s, End> stream_;
  bool ended_ = false;
};

}  // namespace convwatch::server
