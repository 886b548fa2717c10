#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <iterator>
#include <thread>

#include "protocol/version.h"
#include "server/app/admin_commands.h"
#include "server/app/serve.h"
#include "server/support/log.h"

namespace convwatch::server {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

struct Arguments {
  StorageOptions storage;
  ServeOptions serve;
  std::string log_level = "info";
  std::string log_format = isatty(STDERR_FILENO) != 0 ? "text" : "json";
  TokenRecord token;
  std::string file;
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

// Secrets belong in the environment, where other users cannot read them. A flag wins over its variable.
void complete_from_environment(Arguments& arguments) {
  StorageOptions& storage = arguments.storage;
  if (storage.data_dir.empty() && storage.database.empty())
    storage.database = environment("CONVWATCH_DATABASE");
  if (storage.data_dir.empty() && storage.database.empty()) {
    throw InputError("give --data-dir DIR for a private PostgreSQL, or --database URL for an existing one");
  }
  ServeOptions& serve = arguments.serve;
  if (serve.webhooks.empty()) serve.webhooks = words_of(environment("CONVWATCH_WEBHOOK"));
  if (serve.slack_webhooks.empty()) serve.slack_webhooks = words_of(environment("CONVWATCH_SLACK_WEBHOOK"));
}

void add_storage_options(CLI::App& app, StorageOptions& storage) {
  auto* data_dir = app.add_option("--data-dir", storage.data_dir, "Run a private PostgreSQL in this folder");
  data_dir->type_name("DIR");
  app.add_option("--database", storage.database, "Use this PostgreSQL (or set CONVWATCH_DATABASE)")
      ->type_name("URL")
      ->excludes(data_dir);
}

void add_access_options(CLI::App& app, ServeOptions& serve) {
  ListenOptions& listen = serve.listen;
  app.add_option("--listen", listen.address, "Address and port; port 0 picks a free one")
      ->capture_default_str();
  app.add_option("--public-url", serve.public_url, "The address at which users reach the server, for links");
  auto* no_auth = app.add_flag("--no-auth", serve.no_auth, "Ask for no tokens; on a loopback address only");
  app.add_flag("--private-reads", serve.private_reads, "Ask for a token on reads too")->excludes(no_auth);
  auto* certificate = app.add_option("--tls-cert", listen.tls_certificate, "Serve HTTPS with this PEM chain");
  auto* key = app.add_option("--tls-key", listen.tls_key, "The certificate's PEM key");
  certificate->check(CLI::ExistingFile)->needs(key);
  key->check(CLI::ExistingFile)->needs(certificate);
  app.add_option("--webhook", serve.webhooks, "POST incidents here as JSON (or set CONVWATCH_WEBHOOK)")
      ->allow_extra_args(false);
  app.add_option("--slack-webhook", serve.slack_webhooks,
                 "The same for Slack (or set CONVWATCH_SLACK_WEBHOOK)")
      ->allow_extra_args(false);
  app.add_option_function<int>(
         "--message-wait", [&](int seconds) { serve.message_wait = std::chrono::seconds(seconds); },
         "Most seconds that a message waits for the rest of its night; 0 sends one for each incident")
      ->check(CLI::Range(0, 8 * 3'600))
      ->default_str(std::to_string(serve.message_wait.count()));
}

void add_expiry_option(CLI::App& app, ServeOptions& serve) {
  app.add_option_function<int>(
         "--expire-branches", [&serve](int days) { serve.branch_age = std::chrono::days(days); },
         "Delete the runs of untracked branches this long after they arrived (default: never)")
      ->type_name("DAYS")
      ->check(CLI::Range(1, 36'500));
}

void add_tuning_options(CLI::App& app, Arguments& arguments) {
  ServeOptions& serve = arguments.serve;
  Limits& limits = serve.listen.limits;
  limits.ingest_threads = std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / 2, 2, 4);
  const auto add = [&app](const char* name, const char* help, long initial, int max,
                          const std::function<void(const int&)>& set) {
    app.add_option_function<int>(name, set, help)
        ->check(CLI::Range(1, max))
        ->default_str(std::to_string(initial))
        ->group("Tuning");
  };
  add("--max-body", "Largest run document, in MiB once unzipped", static_cast<long>(limits.max_body >> 20),
      2048, [&](int mib) { limits.max_body = static_cast<std::size_t>(mib) << 20; });
  add("--max-connections", "Most requests in progress", static_cast<long>(limits.max_connections), 50'000,
      [&](int count) { limits.max_connections = count; });
  add("--client-timeout", "Seconds that a client may stay silent", limits.client_timeout.count(), 86'400,
      [&](int seconds) { limits.client_timeout = std::chrono::seconds(seconds); });
  add("--read-threads", "Requests handled at once, other than runs", limits.read_threads, 256,
      [&](int count) { limits.read_threads = count; });
  add("--ingest-threads", "Runs stored at once", limits.ingest_threads, 256,
      [&](int count) { limits.ingest_threads = count; });
  add("--check-interval", "Seconds between looks for late nightlies and expired branches",
      serve.check_period.count() / 1000, 86'400,
      [&](int seconds) { serve.check_period = std::chrono::seconds(seconds); });
  add("--shard-timeout", "Seconds after the last shard at which the others are missed",
      serve.shard_timeout.count(), 86'400,
      [&](int seconds) { serve.shard_timeout = std::chrono::seconds(seconds); });
  add("--drain-timeout", "Seconds that requests in progress get at shutdown", serve.drain_time.count(),
      86'400, [&](int seconds) { serve.drain_time = std::chrono::seconds(seconds); });
  app.add_option("--postgres-setting", arguments.storage.postgres_settings,
                 "NAME=VALUE for the private PostgreSQL")
      ->allow_extra_args(false)
      ->needs("--data-dir")
      ->group("Tuning");
  app.add_option("--log-level", arguments.log_level, "debug, info, warning or error")->capture_default_str();
  app.add_option("--log-format", arguments.log_format, "json or text; text on a terminal unless told");
}

// `action` is replaced by that of the subcommand given, if any.
void add_subcommands(CLI::App& app, Arguments& arguments, std::function<void()>& action) {
  const auto add = [&](CLI::App& parent, const char* name, const char* help,
                       const std::function<void()>& run) {
    CLI::App* command = parent.add_subcommand(name, help)->callback([&action, run] { action = run; });
    command->footer("Needs --data-dir DIR or --database URL, as the server does.");
    return command;
  };
  const StorageOptions& storage = arguments.storage;
  TokenRecord& token = arguments.token;

  CLI::App& tokens = *app.add_subcommand("token", "Manage tokens")->require_subcommand(1);
  CLI::App* create = add(tokens, "create", "Print a new token", [&] { run_token_create(storage, token); });
  create->add_option("name,--name", token.name, "Who or what uses it")->required();
  create->add_option("--role", token.roles, "read, submit, triage or admin; may be repeated")
      ->required()
      ->delimiter(',')
      ->allow_extra_args(false);
  create
      ->add_option("--target", token.targets, "Limit it to this target, with * for any text; may be repeated")
      ->allow_extra_args(false);
  add(tokens, "list", "List the tokens", [&] { run_token_list(storage); });
  add(tokens, "revoke", "Revoke a token at once", [&] { run_token_revoke(storage, token.id); })
      ->add_option("id", token.id, "As in `token list`")
      ->required();

  add(app, "backup", "Write a data folder's database to a file", [&] { run_backup(storage, arguments.file); })
      ->add_option("file", arguments.file)
      ->required();
  add(app, "restore", "Fill a new data folder from a backup", [&] { run_restore(storage, arguments.file); })
      ->add_option("file", arguments.file)
      ->required()
      ->check(CLI::ExistingFile);
}

int run(int argc, char** argv) {
  Arguments arguments;
  std::function<void()> action = [&arguments] { serve(arguments.storage, arguments.serve); };
  CLI::App app("Stores nightly benchmarks of convolutions and recurrent layers, and flags regressions.",
               "convwatch-server");
  app.set_version_flag("--version", "convwatch-server " + std::string(version()));
  app.fallthrough()->require_subcommand(0, 1);
  add_storage_options(app, arguments.storage);
  add_access_options(app, arguments.serve);
  add_expiry_option(app, arguments.serve);
  add_tuning_options(app, arguments);
  add_subcommands(app, arguments, action);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  complete_from_environment(arguments);
  // A subcommand's log is for the person who typed it.
  const bool serving = app.get_subcommands().empty();
  configure_log(parse_enum<LogLevel>(arguments.log_level, "--log-level"),
                serving ? parse_enum<LogFormat>(arguments.log_format, "--log-format") : LogFormat::text);
  action();
  return 0;
}

}  // namespace
}  // namespace convwatch::server

int main(int argc, char** argv) {
  using namespace convwatch;
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);  // if the parent ignored it, children's exit statuses would be lost
  try {
    return server::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "convwatch-server: " << error.what() << '\n';
    return dynamic_cast<const InputError*>(&error) != nullptr ? server::kExitUsage : server::kExitFailure;
  }
}
