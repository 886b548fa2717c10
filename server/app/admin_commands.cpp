#include "server/app/admin_commands.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "server/api/tokens.h"
#include "server/store/db/migrate.h"

namespace convwatch::server {
namespace {

namespace fs = std::filesystem;

db::Connection connect_migrated(const Storage& storage) {
  db::Connection db(storage.url());
  db::migrate(db);
  return db;
}

void require_data_folder(const StorageOptions& options, std::string_view tool) {
  if (options.data_dir.empty())
    throw InputError(fmt::format("this needs --data-dir; with --database, use {}", tool));
}

Command client_command(const DataFolder& folder, const std::string& program,
                       std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(),
                   {folder.program(program), "--dbname=" + folder.url_through(Command::kPassedDescriptor)});
  return {.arguments = std::move(arguments), .passed = folder.descriptor()};
}

}  // namespace

void run_token_create(const StorageOptions& options, const TokenRecord& wanted) {
  check_token(wanted);
  const Storage storage(options, Storage::Use::create);
  db::Connection db = connect_migrated(storage);
  const NewToken token = create_token(db, wanted);
  fmt::print(stderr, "Created token {} ({}). It is shown only this once:\n", token.record.id, wanted.name);
  fmt::print("{}\n", token.secret);
}

void run_token_list(const StorageOptions& options) {
  const Storage storage(options, Storage::Use::visit);
  db::Connection db = connect_migrated(storage);
  constexpr const char* kRow = "{:<4} {:<20} {:<14} {:<20} {:<8} {}\n";
  fmt::print(kRow, "ID", "NAME", "ROLES", "CREATED", "STATE", "TARGETS");
  for (const TokenRecord& token : list_tokens(db, 0, INT64_MAX)) {
    fmt::print(kRow, token.id, token.name, fmt::to_string(fmt::join(token.roles, ",")),
               format_timestamp(std::chrono::floor<std::chrono::seconds>(token.created)),
               token.revoked ? "revoked" : "active",
               token.targets.empty() ? "*" : fmt::to_string(fmt::join(token.targets, " ")));
  }
}

void run_token_revoke(const StorageOptions& options, std::int64_t id) {
  const Storage storage(options, Storage::Use::visit);
  db::Connection db = connect_migrated(storage);
  if (!revoke_token(db, id))
    throw InputError(fmt::format("there is no token {}; `token list` shows the ids", id));
  fmt::print("Revoked token {}.\n", id);
}

// An earlier backup under the same name is replaced only by a whole one.
void run_backup(const StorageOptions& options, const std::string& file) {
  require_data_folder(options, "pg_dump --format=custom");
  if (fs::exists(file) && !fs::is_regular_file(file)) throw InputError(file + " is not a regular file");
  const Storage storage(options, Storage::Use::visit);
  Command command = client_command(*storage.folder(), "pg_dump", {"--format=custom"});
  const std::string unfinished = fmt::format("{}.{}.part", file, getpid());
  const File output(unfinished, O_WRONLY | O_CREAT | O_EXCL);
  command.output = output.descriptor();
  if (!ChildProcess(command).succeeded() || fsync(output.descriptor()) != 0) {
    fs::remove(unfinished);
    throw std::runtime_error("the backup failed, and " + file + " is unchanged");
  }
  fs::rename(unfinished, file);
  fmt::print("Wrote {}.\n", file);
}

void run_restore(const StorageOptions& options, const std::string& file) {
  require_data_folder(options, "pg_restore --single-transaction --no-owner");
  const File input(file, O_RDONLY);
  const Storage storage(options, Storage::Use::create);
  db::Connection db(storage.url());
  if (!db::is_blank(db))
    throw InputError("--data-dir: " + options.data_dir +
                     " holds a database already; restore into a new folder");
  Command command =
      client_command(*storage.folder(), "pg_restore", {"--single-transaction", "--no-owner", "--no-acl"});
  command.input = input.descriptor();
  if (!ChildProcess(command).succeeded()) throw std::runtime_error("nothing was restored from " + file);
  db.execute("ANALYZE");
  fmt::print("Restored {} into {}.\n", file, options.data_dir);
}

}  // namespace convwatch::server
