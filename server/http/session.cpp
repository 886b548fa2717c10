#include "server/http/session.h"

#include <fmt/core.h>
#include <malloc.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstring>

#include "server/http/body_buffer.h"
#include "server/http/http1.h"
#include "server/support/busy.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

namespace asio = boost::asio;
using Clock = ConnectionTable::Clock;
using Wait = ConnectionTable::Wait;

constexpr std::size_t kInputBytes = 2 * kMaxHeadBytes;
constexpr auto kLinger = std::chrono::seconds(10);
constexpr auto kBusyPatience = std::chrono::minutes(5);
constexpr auto kLongestNap = std::chrono::milliseconds(40);

// One request and its answer.
struct Exchange {
  RequestParser parser;
  Request request;
  const Route* route = nullptr;
  Response response;
  Clock::time_point start = Clock::now();
};

void read_request_line(RequestHead& head, Request& request) {
  const auto method = find_enum<Method>(head.method == "HEAD" ? "GET" : head.method);
  if (!method) throw HttpError(405, "no route takes the method " + excerpt(head.method));
  if (!head.target.starts_with('/')) throw HttpError(400, "the request's path must start with '/'");
  const std::size_t mark = head.target.find('?');
  request.method = *method;
  request.path = head.target.substr(0, mark);
  if (mark != std::string::npos) request.query = Query(std::string_view(head.target).substr(mark + 1));
  request.headers = std::move(head.headers);
}

class Session {
 public:
  Session(asio::ip::tcp::socket socket, SessionContext& context)
      : context_(context),
        application_(*context.application),
        stream_(std::move(socket), context.tls),
        entry_(context.connections, stream_.descriptor()) {}

  asio::awaitable<void> run() {
    entry_.wait_for(Wait::read, deadline_for(0));
    bool open = co_await stream_.handshake();
    while (open) open = co_await serve_one();
  }

 private:
  // The client's timeout, and the time that `bytes` take at the slowest accepted rate.
  Clock::time_point deadline_for(std::size_t bytes, Clock::time_point start = Clock::now()) const {
    return start + context_.limits.client_timeout +
           std::chrono::milliseconds(bytes * 1000 / Limits::kMinBytesPerSecond);
  }

  // Returns whether the connection can take another request.
  asio::awaitable<bool> serve_one() {
    Exchange exchange;
    try {
      const bool arrived = co_await read_head(exchange);
      if (!arrived) co_return false;
      co_await handle(exchange);
    } catch (...) {
      exchange.response = application_.explain(exchange.request, std::current_exception());
    }
    const bool complete = exchange.parser.done();
    const bool keep_alive =
        complete && exchange.parser.head().keep_alive && !entry_.cut() && !context_.connections.draining();
    const bool sent = co_await send(exchange, keep_alive);
    application_.record(exchange.route, exchange.request, exchange.response, stream_.peer(),
                        Clock::now() - exchange.start);
    if (sent && !keep_alive) co_await stream_.finish_writing();
    entry_.end_request();
    if (sent && !complete) co_await linger();
    co_return keep_alive ? sent : false;
  }

  // Appends to the unparsed input. False at the end of the stream, or past the deadline.
  asio::awaitable<bool> read_more() {
    if (!input_.empty()) std::memmove(buffer_.get(), input_.data(), input_.size());
    const std::span<char> space(buffer_.get() + input_.size(), kInputBytes - input_.size());
    const std::size_t size = co_await stream_.read_some(space);
    input_ = {buffer_.get(), input_.size() + size};
    co_return size > 0 && !entry_.cut();
  }

  // False if the connection ended between requests.
  asio::awaitable<bool> read_head(Exchange& exchange) {
    entry_.wait_for(Wait::read, deadline_for(0));
    bool begun = false;
    while (true) {
      if (!begun) {
        input_.remove_prefix(std::min(input_.find_first_not_of("\r\n"), input_.size()));
        begun = !input_.empty();
        exchange.start = Clock::now();
      }
      input_.remove_prefix(exchange.parser.read_head(input_));
      if (exchange.parser.head_done()) co_return true;
      const bool more = co_await read_more();
      if (more) continue;
      if (begun && entry_.cut()) throw HttpError(408, "the request's headers did not arrive in time");
      co_return false;
    }
  }

  asio::awaitable<void> handle(Exchange& exchange) {
    if (!entry_.begin_request()) {
      throw HttpError(503, context_.connections.draining() ? "the server is shutting down"
                                                           : "the server has too many connections");
    }
    if (context_.tls && !stream_.encrypted()) throw HttpError(400, "this port speaks TLS; use https://");
    Request& request = exchange.request;
    read_request_line(exchange.parser.head(), request);
    const Route& route = application_.route(request);
    exchange.route = &route;
    if (!exchange.parser.done() || request.method != Method::get) {
      co_await handle_write(exchange);
      co_return;
    }
    auto answer = [&] {
      application_.authorize(route, request);
      exchange.response = route.handler(request);
    };
    if (route.blocks) {
      co_await context_.requests.run(answer);
    } else {
      answer();
    }
  }

  // With a body or without, it may have to wait for its target.
  asio::awaitable<void> handle_write(Exchange& exchange) {
    Request& request = exchange.request;
    const Route& route = *exchange.route;
    if (request.method == Method::get) throw HttpError(400, "a GET request must have no body");
    auto authorize = [&] { application_.authorize(route, request); };
    co_await context_.requests.run(authorize);

    const bool upload = route.body_size == BodySize::upload;
    BodyBuffer body(exchange.parser.head(), upload ? context_.limits.max_body : Limits::kSmallBody,
                    context_.bodies);
    if (!exchange.parser.done()) {
      co_await read_body(exchange.parser, body);
      request.body = body.finish();
    }

    const bool large = request.body.size() > Limits::kLargeUpload;
    bool busy = false;
    auto answer = [&] {
      busy = false;
      try {
        exchange.response = route.handler(request);
      } catch (const Busy& why) {
        busy = !context_.connections.draining() && Clock::now() - exchange.start < kBusyPatience;
        if (busy) return;
        exchange.response = problem_response(503, why.what());
      } catch (...) {
        exchange.response = application_.explain(request, std::current_exception());
      }
      std::string().swap(request.body);
      request.kept.reset();
      if (large) malloc_trim(0);
    };
    Lane& lane = large ? context_.large_uploads : (upload ? context_.uploads : context_.requests);
    for (std::chrono::milliseconds nap(2);; nap = std::min(2 * nap, kLongestNap)) {
      co_await lane.run(answer);
      if (!busy) break;
      // Waiting outside the lane leaves it to those who have other targets.
      const auto executor = co_await asio::this_coro::executor;
      asio::steady_timer timer(executor, nap);
      co_await timer.async_wait(asio::use_awaitable);
    }
  }

  asio::awaitable<void> read_body(RequestParser& parser, BodyBuffer& body) {
    const Clock::time_point start = Clock::now();
    if (parser.head().expects_continue) {
      entry_.wait_for(Wait::write, deadline_for(0));
      co_await stream_.write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    std::size_t received = 0;
    const std::function<void(std::string_view)> keep = [&](std::string_view bytes) {
      received += bytes.size();
      body.append(bytes);
    };
    while (true) {
      input_.remove_prefix(parser.read_body(input_, keep));
      if (parser.done()) break;
      entry_.wait_for(Wait::read, std::min(deadline_for(0), deadline_for(received, start)));
      const bool more = co_await read_more();
      if (more) continue;
      if (!entry_.cut())
        throw HttpError(400, fmt::format("body: the connection ended after {} bytes", received));
      throw HttpError(408,
                      fmt::format("body: arrived too slowly, and was given up after {} bytes", received));
    }
    entry_.wait_for(Wait::nothing);
  }

  asio::awaitable<bool> send(Exchange& exchange, bool keep_alive) {
    Response& response = exchange.response;
    MemoryBudget::Share share(context_.answers);
    // What a write did must be reported whatever it costs; a large read can be asked for again.
    const bool refusable = exchange.request.method == Method::get && response.body.size() > kInputBytes;
    if (refusable && !share.grow(response.body.size())) {
      Response refusal = problem_response(503, "the server has too many large answers in progress");
      std::swap(response, refusal);
    }
    const std::string head = format_head(response, keep_alive);
    std::string_view body = response.body;
    if (exchange.parser.head().method == "HEAD") body = {};
    entry_.wait_for(Wait::write, deadline_for(body.size()));
    co_return co_await stream_.write(head, body);
  }

  // Closing with input unread resets the connection, and a client that is still sending would lose the
  // answer.
  asio::awaitable<void> linger() {
    entry_.wait_for(Wait::read, Clock::now() + kLinger);
    const std::span<char> space(buffer_.get(), kInputBytes);
    bool open = true;
    while (open && !entry_.cut()) open = co_await stream_.discard_some(space);
  }

  SessionContext& context_;
  Application& application_;
  Stream stream_;
  ConnectionTable::Entry entry_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kInputBytes);
  std::string_view input_;  // the part of buffer_ that is read but not parsed
};

asio::awaitable<void> run_session(std::unique_ptr<Session> session) {
  co_await session->run();
}

void report(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    log(LogLevel::error, "connection failed", {{"error", error.what()}});
  }
}

}  // namespace

void start_session(asio::ip::tcp::socket socket, SessionContext& context) {
  const auto executor = socket.get_executor();
  asio::co_spawn(executor, run_session(std::make_unique<Session>(std::move(socket), context)), report);
}

}  // namespace convwatch::server
