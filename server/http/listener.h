#pragma once

#include <memory>
#include <string>

#include "server/http/application.h"
#include "server/http/limits.h"

namespace convwatch::server {

struct ListenOptions {
  std::string address = "127.0.0.1:8080";  // HOST:PORT; port 0 picks a free one
  std::string tls_certificate;             // PEM files; both or neither
  std::string tls_key;
  Limits limits;
  bool loopback_only = false;  // --no-auth
};

// The HTTP server: a socket, and the threads that answer on it.
class Listener {
 public:
  // Takes the address, so that a clash shows before anything else starts. Throws InputError or runtime_error.
  explicit Listener(const ListenOptions& options);
  ~Listener();

  // Such as "http://127.0.0.1:8080", with the port that was picked.
  std::string url() const;

  // Starts answering. `application` must outlive stop().
  void start(Application& application);

  // Stops accepting and lets requests in progress finish. False if some outlast `grace`: threads are then
  // still running, and the process should exit without destroying anything.
  [[nodiscard]] bool stop(std::chrono::seconds grace);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace convwatch::server
