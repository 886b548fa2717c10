#include "server/http/stream.h"

#include <array>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>

#include "protocol/input_error.h"

namespace convwatch::server {
namespace asio = boost::asio;
using boost::system::error_code;

namespace {

auto into(error_code& error) {
  return asio::redirect_error(asio::use_awaitable, error);
}

void check(const error_code& error, const std::string& what) {
  if (error) throw InputError(what + ": " + error.message());
}

}  // namespace

TlsContext load_tls(const std::string& certificate_file, const std::string& key_file) {
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->set_options(SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  error_code error;
  context->use_certificate_chain_file(certificate_file, error);
  check(error, "--tls-cert: cannot read a PEM certificate from " + certificate_file);
  context->use_private_key_file(key_file, asio::ssl::context::pem, error);
  check(error, "--tls-key: cannot read the certificate's PEM key from " + key_file);
  if (SSL_CTX_check_private_key(context->native_handle()) != 1) {
    throw InputError("--tls-key: " + key_file + " is not the key of " + certificate_file);
  }
  return context;
}

struct Stream::Tls : asio::ssl::stream<asio::ip::tcp::socket&> {
  using stream::stream;
};

Stream::Stream(asio::ip::tcp::socket socket, const TlsContext& tls) : socket_(std::move(socket)) {
  error_code ignored;
  socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
  peer_ = socket_.remote_endpoint(ignored).address().to_string();
  if (tls) tls_ = std::make_unique<Tls>(socket_, *tls);
}

Stream::~Stream() = default;

asio::awaitable<bool> Stream::handshake() {
  if (!tls_) co_return true;
  error_code error;
  char first = 0;
  co_await socket_.async_receive(asio::mutable_buffer(&first, 1), asio::socket_base::message_peek,
                                 into(error));
  if (error) co_return false;
  if (first >= 'A' && first <= 'Z') {  // a method's name; no TLS record begins so
    tls_.reset();
    co_return true;
  }
  co_await tls_->async_handshake(asio::ssl::stream_base::server, into(error));
  co_return !error;
}

asio::awaitable<std::size_t> Stream::read_some(std::span<char> buffer) {
  error_code error;
  const asio::mutable_buffer space(buffer.data(), buffer.size());
  if (tls_) co_return co_await tls_->async_read_some(space, into(error));
  co_return co_await socket_.async_read_some(space, into(error));
}

asio::awaitable<bool> Stream::write(std::string_view first, std::string_view second) {
  error_code error;
  const std::array<asio::const_buffer, 2> buffers{asio::buffer(first), asio::buffer(second)};
  if (tls_) {
    co_await asio::async_write(*tls_, buffers, into(error));
  } else {
    // Without a completion condition Asio would send 64 KiB at a time.
    const auto all_at_once = [](const error_code& failure, std::size_t) { return failure ? 0 : SIZE_MAX; };
    co_await asio::async_write(socket_, buffers, all_at_once, into(error));
  }
  co_return !error;
}

asio::awaitable<void> Stream::finish_writing() {
  error_code ignored;
  if (tls_) {
    // Sends close_notify without waiting for the peer's.
    SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
    co_await tls_->async_shutdown(into(ignored));
  }
  socket_.shutdown(asio::socket_base::shutdown_send, ignored);
}

asio::awaitable<bool> Stream::discard_some(std::span<char> buffer) {
  error_code error;
  co_await socket_.async_read_some(asio::mutable_buffer(buffer.data(), buffer.size()), into(error));
  co_return !error;
}

}  // namespace convwatch::server
