#pragma once

#include <boost/asio/awaitable.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace boost::asio::ssl {
class context;
}

namespace convwatch::server {

using TlsContext = std::shared_ptr<boost::asio::ssl::context>;

// Reads PEM files. Throws InputError.
TlsContext load_tls(const std::string& certificate_file, const std::string& key_file);

// A connection, plain or with TLS. A failure is the end of the stream, never an exception.
class Stream {
 public:
  // `tls` may be null.
  Stream(boost::asio::ip::tcp::socket socket, const TlsContext& tls);
  ~Stream();

  int descriptor() { return socket_.native_handle(); }

  // The other end's IP address.
  const std::string& peer() const { return peer_; }

  // A client that begins in plain HTTP is left unencrypted, so that it can be told of its mistake.
  boost::asio::awaitable<bool> handshake();
  bool encrypted() const { return tls_ != nullptr; }

  // 0 at the end.
  boost::asio::awaitable<std::size_t> read_some(std::span<char> buffer);

  boost::asio::awaitable<bool> write(std::string_view first, std::string_view second = {});

  // Tells the peer that nothing more will be written.
  boost::asio::awaitable<void> finish_writing();

  // Drops some input unread; false at the end.
  boost::asio::awaitable<bool> discard_some(std::span<char> buffer);

 private:
  struct Tls;

  boost::asio::ip::tcp::socket socket_;
  std::unique_ptr<Tls> tls_;
  std::string peer_;
};

}  // namespace convwatch::server
