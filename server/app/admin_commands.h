#pragma once

#include <cstdint>
#include <string>

#include "server/app/storage.h"
#include "server/store/settings/token_store.h"

// The subcommands. Each works whether or not a server is running on the same storage.
namespace convwatch::server {

// Prints the secret, and nothing else, on standard output.
void run_token_create(const StorageOptions& options, const TokenRecord& wanted);
void run_token_list(const StorageOptions& options);
void run_token_revoke(const StorageOptions& options, std::int64_t id);

// These need a data folder. The file is in pg_dump's custom format; restoring needs a folder that is new.
void run_backup(const StorageOptions& options, const std::string& file);
void run_restore(const StorageOptions& options, const std::string& file);

}  // namespace convwatch::server
