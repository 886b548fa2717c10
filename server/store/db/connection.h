#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "server/store/db/error.h"
#include "server/store/db/rows.h"

struct pg_conn;

namespace convwatch::server::db {

// One session, for one thread at a time. Every call throws Error or Unavailable.
// Sessions run with jit and enable_seqscan off, in UTC, and never with synchronous_commit=off.
class Connection {
 public:
  // `url` is a postgresql:// address or libpq's key=value form.
  explicit Connection(const std::string& url);

  // Runs one statement, prepared on first use and kept: `sql` must be one of a bounded set of texts, with
  // users' values only in parameters ($1, $2, ...). codec.h lists the types.
  template <class... T>
  Rows query(std::string_view sql, const T&... values) {
    return query_with(sql, Parameters(values...));
  }
  Rows query_with(std::string_view sql, const Parameters& parameters);

  // Runs any number of statements, without parameters or results.
  void execute(const std::string& script);

  // Whether the session is outside any transaction, and no call has found it broken.
  bool idle() const;

  // Whether it is idle and PostgreSQL has not closed it since, as far as is known without a round trip.
  bool reusable();

  // How long PostgreSQL may stay silent before a call gives up, until the connection returns to its pool.
  static constexpr std::chrono::milliseconds kDefaultPatience = std::chrono::minutes(10);
  void set_patience(std::chrono::milliseconds patience) { patience_ = patience; }

 private:
  friend class Copy;
  friend class Pipeline;
  friend class Transaction;

  struct Finish {
    void operator()(pg_conn* handle) const;
  };

  const std::string& prepare(std::string_view sql, const Parameters& parameters);
  void send(const std::string& statement, const Parameters& parameters);
  pg_result* next_result();
  Rows receive();
  Rows checked(pg_result* result);
  [[noreturn]] void fail();

  std::unique_ptr<pg_conn, Finish> handle_;
  std::unordered_map<std::string, std::string> statements_;  // SQL and parameter types to name
  std::chrono::milliseconds patience_ = kDefaultPatience;
};

// Whether a PostgreSQL server at `url` accepts sessions, whatever it makes of the credentials.
bool accepts_sessions(const std::string& url);

// Rolls back unless committed.
class Transaction {
 public:
  enum class Mode {
    write,     // read committed
    probing,   // the same for statements that only probe indexes, whose plans need not be made for their
               // values
    snapshot,  // read only, and every statement sees the same data
  };

  explicit Transaction(Connection& connection, Mode mode = Mode::write);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Connection& connection_;
  bool open_ = true;
};

// Several statements in one round trip. Nothing is sent before run().
class Pipeline {
 public:
  explicit Pipeline(Connection& connection) : connection_(connection) {}

  // `sql` must live until run(). Returns the index of the statement's result.
  template <class... T>
  std::size_t add(std::string_view sql, const T&... values) {
    steps_.emplace_back(sql, Parameters(values...));
    return steps_.size() - 1;
  }

  // Throws the first failure; later statements did not run. Outside a Transaction the statements form one.
  std::vector<Rows> run();

 private:
  Connection& connection_;
  std::vector<std::pair<std::string_view, Parameters>> steps_;
};

// Binary COPY, streamed in small pieces. The connection can do nothing else until finish(); without that
// call the COPY fails, and its transaction with it.
class Copy {
 public:
  // `table_and_columns` is such as "results (run, series, median)".
  Copy(Connection& connection, std::string_view table_and_columns);
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy();

  // COPY does not convert: each value's type must be exactly its column's.
  template <class... T>
  void row(const T&... values) {
    append_big_endian(buffer_, std::int16_t{sizeof...(T)});
    (append_field(buffer_, values), ...);
    if (buffer_.size() >= kFlushBytes) flush();
  }

  void finish();

 private:
  static constexpr std::size_t kFlushBytes = 32'768;

  void flush();

  Connection& connection_;
  std::string buffer_;
  bool open_ = true;
};

}  // namespace convwatch::server::db
