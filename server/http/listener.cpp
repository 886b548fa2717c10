#include "server/http/listener.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <charconv>
#include <future>
#include <thread>

#include "server/http/session.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr auto kSweepPeriod = std::chrono::milliseconds(100);

tcp::endpoint resolve(asio::io_context& io, const std::string& address) {
  const std::size_t colon = address.rfind(':');
  const char* end = address.data() + address.size();
  std::uint16_t port = 0;
  const auto parsed = std::from_chars(address.data() + (colon + 1), end, port);
  if (colon == std::string::npos || colon == 0 || parsed.ec != std::errc{} || parsed.ptr != end) {
    throw InputError("--listen: " + excerpt(address) +
                     " is not HOST:PORT, such as 127.0.0.1:8080 or [::]:8080");
  }
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  error_code error;
  const auto found = tcp::resolver(io).resolve(host, "", tcp::resolver::passive, error);
  if (error) throw InputError("--listen: cannot resolve " + excerpt(host) + ": " + error.message());
  asio::ip::address chosen = found.begin()->endpoint().address();
  for (const auto& entry : found) {
    if (chosen.is_v6() && entry.endpoint().address().is_v4()) chosen = entry.endpoint().address();
  }
  return {chosen, port};
}

void allow_all_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max<rlim_t>(limit.rlim_cur, std::min<rlim_t>(limit.rlim_max, 65'536));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

struct Listener::State {
  explicit State(const ListenOptions& options)
      : context{options.limits,
                options.tls_key.empty() ? nullptr : load_tls(options.tls_certificate, options.tls_key)} {}

  void accept() {
    acceptor.async_accept(io.get_executor(), [this](const error_code& error, tcp::socket socket) {
      if (!acceptor.is_open()) return;
      if (error) {
        log(LogLevel::warning, "cannot accept a connection", {{"error", error.message()}});
        accept_paused = true;  // out of descriptors, most likely: the next sweep tries again
        return;
      }
      accept();
      start_session(std::move(socket), context);
    });
  }

  void sweep() {
    context.connections.sweep();
    if (std::exchange(accept_paused, false)) accept();
    timer.expires_after(kSweepPeriod);
    timer.async_wait([this](const error_code&) { sweep(); });
  }

  void run() {
    while (!io.stopped()) {
      try {
        io.run();
      } catch (const std::exception& error) {
        log(LogLevel::error, "connection failed", {{"error", error.what()}});
      }
    }
  }

  SessionContext context;  // before io, whose unfinished sessions refer to it
  asio::io_context io;
  asio::any_io_executor strand = asio::make_strand(io);  // guards the next three
  tcp::acceptor acceptor{strand};
  asio::steady_timer timer{strand};
  bool accept_paused = false;
  tcp::endpoint endpoint;
  std::vector<std::jthread> threads;
};

Listener::Listener(const ListenOptions& options) : state_(std::make_unique<State>(options)) {
  allow_all_descriptors();
  const tcp::endpoint endpoint = resolve(state_->io, options.address);
  if (options.loopback_only && !endpoint.address().is_loopback()) {
    throw InputError("--no-auth works only on a loopback address such as 127.0.0.1, not on " +
                     options.address + "; use tokens there (convwatch-server token create)");
  }
  try {
    state_->acceptor = tcp::acceptor(state_->strand, endpoint);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error("cannot listen on " + options.address + ": " + error.code().message());
  }
  state_->endpoint = state_->acceptor.local_endpoint();
}

Listener::~Listener() {
  state_->io.stop();
}

std::string Listener::url() const {
  const asio::ip::address address = state_->endpoint.address();
  std::string host = address.is_v6() ? "[" + address.to_string() + "]" : address.to_string();
  if (address.is_unspecified()) host = asio::ip::host_name();
  return fmt::format("{}://{}:{}", state_->context.tls ? "https" : "http", host, state_->endpoint.port());
}

void Listener::start(Application& application) {
  state_->context.application = &application;
  state_->accept();
  state_->sweep();
  for (int i = 0; i < state_->context.thread_count(); ++i)
    state_->threads.emplace_back([this] { state_->run(); });
}

bool Listener::stop(std::chrono::seconds grace) {
  if (state_->threads.empty()) return true;
  std::promise<void> closed;
  asio::post(state_->strand, [&] {
    error_code ignored;
    state_->acceptor.close(ignored);
    closed.set_value();
  });
  closed.get_future().wait();
  if (!state_->context.connections.drain(grace)) return false;
  state_->io.stop();
  state_->threads.clear();
  return true;
}

}  // namespace convwatch::server
