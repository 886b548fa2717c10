#include "server/store/db/connection.h"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <exception>
#include <optional>

#include "protocol/input_error.h"
#include "protocol/text.h"

namespace convwatch::server::db {
namespace {

constexpr int kBinary = 1;

// Defaults come before the address, which overrides them. They make a dead peer show within half a minute.
template <class Function>
auto call_with_settings(Function function, const std::string& url) {
  const std::array<const char*, 9> keys{"connect_timeout",  "keepalives_idle",  "keepalives_interval",
                                        "keepalives_count", "tcp_user_timeout", "fallback_application_name",
                                        "dbname",           "client_encoding"};
  const std::array<const char*, 9> values{"5", "10", "5", "3", "30000", "convwatch", url.c_str(), "UTF8"};
  return function(keys.data(), values.data(), 1);
}

// libpq's own message about a malformed address would quote it, password and all.
void check_address(const std::string& url) {
  if (url.find_first_of("=:@") == std::string::npos) return;  // a database's name alone
  PQconninfoOption* options = PQconninfoParse(url.c_str(), nullptr);
  if (options == nullptr) {
    throw InputError(
        "--database: expected postgresql://USER:PASSWORD@HOST:PORT/NAME or libpq's key=value form");
  }
  PQconninfoFree(options);
}

std::string tidy(const char* message) {
  std::string text = one_line(message != nullptr ? message : "");
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

bool may_pass(std::string_view sqlstate) {
  // Connection, deadlock or serialisation, resources, shutdown, I/O, lock timeout, a standby after failover.
  constexpr std::array kPrefixes{"08", "40", "53", "57", "58", "55P03", "25006"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return sqlstate.starts_with(prefix); });
}

bool readable(int socket, std::chrono::milliseconds wait) {
  pollfd descriptor{socket, POLLIN, 0};
  int ready = 0;
  do {
    ready = poll(&descriptor, 1, static_cast<int>(wait.count()));
  } while (ready < 0 && errno == EINTR);
  return ready != 0;
}

}  // namespace

bool accepts_sessions(const std::string& url) {
  return call_with_settings(PQpingParams, url) == PQPING_OK;
}

void Connection::Finish::operator()(pg_conn* handle) const {
  PQfinish(handle);
}

Connection::Connection(const std::string& url) {
  check_address(url);
  handle_.reset(call_with_settings(PQconnectdbParams, url));
  if (PQstatus(handle_.get()) != CONNECTION_OK) fail();
  PQsetNoticeProcessor(
      handle_.get(), [](void*, const char*) {}, nullptr);
  // The timeout frees the locks of a server that vanished in mid-transaction without closing its sockets.
  // Plans are kept, so one made while a table was tiny must not scan it whole once it is large.
  // GMT is the one zone that PostgreSQL knows without zone files.
  execute(
      "SET enable_seqscan = off;"
      "SET jit = off; SET timezone = 'GMT'; SET default_transaction_isolation = 'read committed';"
      "SET idle_in_transaction_session_timeout = '5min';"
      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = "
      "'off'");
}

Rows Connection::query_with(std::string_view sql, const Parameters& parameters) {
  send(prepare(sql, parameters), parameters);
  return receive();
}

void Connection::execute(const std::string& script) {
  if (PQsendQuery(handle_.get(), script.c_str()) == 0) fail();
  receive();
}

bool Connection::idle() const {
  return PQtransactionStatus(handle_.get()) == PQTRANS_IDLE &&
         PQpipelineStatus(handle_.get()) == PQ_PIPELINE_OFF;
}

bool Connection::reusable() {
  // An idle session has nothing to say but goodbye.
  return idle() && !readable(PQsocket(handle_.get()), {});
}

const std::string& Connection::prepare(std::string_view sql, const Parameters& parameters) {
  const std::vector<TypeId>& types = parameters.types();
  std::string key(sql);
  key += '\0';
  for (const TypeId type : types) append_big_endian(key, type);
  if (const auto known = statements_.find(key); known != statements_.end()) return known->second;

  std::string name = "s" + std::to_string(statements_.size());
  if (PQsendPrepare(handle_.get(), name.c_str(), key.c_str(), static_cast<int>(types.size()), types.data()) ==
      0) {
    fail();
  }
  receive();
  return statements_.emplace(std::move(key), std::move(name)).first->second;
}

void Connection::send(const std::string& statement, const Parameters& parameters) {
  const std::size_t count = parameters.types().size();
  std::vector<const char*> values(count);
  std::vector<int> lengths(count);
  const std::vector<int> formats(count, kBinary);
  const char* position = parameters.fields().data();
  for (std::size_t i = 0; i < count; ++i) {
    lengths[i] = read_big_endian<std::int32_t>(position);
    position += sizeof(std::int32_t);
    if (lengths[i] < 0) continue;
    values[i] = position;
    position += lengths[i];
  }
  if (PQsendQueryPrepared(handle_.get(), statement.c_str(), static_cast<int>(count), values.data(),
                          lengths.data(), formats.data(), kBinary) == 0) {
    fail();
  }
}

pg_result* Connection::next_result() {
  while (PQisBusy(handle_.get()) != 0) {
    if (!readable(PQsocket(handle_.get()), patience_)) {
      handle_.reset();  // libpq treats a null connection as a broken one
      throw Unavailable("PostgreSQL does not answer");
    }
    if (PQconsumeInput(handle_.get()) == 0) fail();
  }
  return PQgetResult(handle_.get());
}

// Reads to the end of one command, so that the session is usable even after an error.
Rows Connection::receive() {
  std::optional<Rows> last;
  std::exception_ptr failure;
  while (pg_result* result = next_result()) {
    const bool copying = PQresultStatus(result) == PGRES_COPY_IN;
    try {
      last = checked(result);
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
    if (copying || PQstatus(handle_.get()) != CONNECTION_OK) break;
  }
  if (failure) std::rethrow_exception(failure);
  if (!last) fail();
  return std::move(*last);
}

Rows Connection::checked(pg_result* result) {
  Rows rows(result);
  if (PQresultStatus(result) != PGRES_FATAL_ERROR && PQresultStatus(result) != PGRES_BAD_RESPONSE)
    return rows;
  const std::string sqlstate = tidy(PQresultErrorField(result, PG_DIAG_SQLSTATE));
  const std::string message = tidy(PQresultErrorMessage(result));
  if (sqlstate.empty() || may_pass(sqlstate)) throw Unavailable(message, sqlstate);
  throw Error(message, sqlstate);
}

void Connection::fail() {
  const std::string message = tidy(PQerrorMessage(handle_.get()));
  handle_.reset();
  throw Unavailable(message);
}

Transaction::Transaction(Connection& connection, Mode mode) : connection_(connection) {
  constexpr std::array kBegin{"BEGIN", "BEGIN; SET LOCAL plan_cache_mode = force_generic_plan",
                              "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"};
  connection_.execute(kBegin.at(static_cast<std::size_t>(mode)));
}

Transaction::~Transaction() {
  try {
    if (open_) connection_.execute("ROLLBACK");
  } catch (const Error&) {
    // The session is gone, and its transaction with it.
  }
}

void Transaction::commit() {
  // COMMIT after a failed statement rolls back and reports success.
  if (PQtransactionStatus(connection_.handle_.get()) == PQTRANS_INERROR) {
    throw Error("cannot commit after a failed statement");
  }
  open_ = false;
  connection_.execute("COMMIT");
}

std::vector<Rows> Pipeline::run() {
  const auto steps = std::exchange(steps_, {});
  for (const auto& [sql, parameters] : steps) connection_.prepare(sql, parameters);

  if (PQenterPipelineMode(connection_.handle_.get()) == 0) connection_.fail();
  for (const auto& [sql, parameters] : steps)
    connection_.send(connection_.prepare(sql, parameters), parameters);
  if (PQpipelineSync(connection_.handle_.get()) == 0) connection_.fail();

  std::vector<Rows> results;
  std::exception_ptr failure;
  const auto keep_first_failure = [&failure](const auto& action) {
    try {
      action();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  for (std::size_t i = 0; i < steps.size(); ++i) {
    keep_first_failure([&] { results.push_back(connection_.receive()); });
  }
  keep_first_failure([&] {
    connection_.checked(connection_.next_result());  // the sync point, or a failed implicit commit
    if (PQexitPipelineMode(connection_.handle_.get()) == 0) connection_.fail();
  });
  if (failure) std::rethrow_exception(failure);
  return results;
}

}  // namespace convwatch::server::db
