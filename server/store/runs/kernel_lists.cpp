#include "server/store/runs/kernel_lists.h"

#include <algorithm>
#include <unordered_map>

#include "protocol/fields/kernels.h"
#include "server/support/secrets.h"

namespace convwatch::server {
namespace {

struct KernelList {
  std::string_view kernels;
  std::string_view workspace;
  std::optional<Id> id;
};

using ListsByDigest = std::unordered_map<std::string, KernelList>;

UnknownFields::const_iterator named(const UnknownFields& fields, std::string_view name) {
  return std::ranges::find(fields, name, &UnknownFields::value_type::first);
}

std::string_view json_of(const Result& result, std::string_view name) {
  const auto field = named(result.unknown, name);
  return field == result.unknown.end() ? std::string_view() : field->second;
}

void find_or_add(db::Connection& db, Id target, ListsByDigest& lists) {
  std::vector<db::Bytes> digests;
  digests.reserve(lists.size());
  for (const auto& [digest, list] : lists) digests.push_back({digest});
  const db::Rows known = db.query(R"(
      SELECT u.digest, k.id FROM unnest($2) u (digest)
      CROSS JOIN LATERAL (SELECT id FROM kernel_lists WHERE target = $1 AND digest = u.digest OFFSET 0) k)",
                                  target, digests);
  for (const db::Row& row : known) lists.at(row.get<std::string>(0)).id = row.get<Id>(1);
  if (known.size() == lists.size()) return;

  IdSource ids(db, "kernel_lists");
  std::vector<const ListsByDigest::value_type*> added;
  for (auto& entry : lists) {
    if (entry.second.id) continue;
    entry.second.id = static_cast<Id>(ids.next());
    added.push_back(&entry);
  }
  db::Copy copy(db, "kernel_lists (id, target, digest, kernels, workspace)");
  for (const auto* entry : added) {
    const auto& [digest, list] = *entry;
    copy.row(list.id, target, db::Bytes{digest}, list.kernels, list.workspace);
  }
  copy.finish();
}

}  // namespace

std::vector<std::optional<Id>> intern_kernel_lists(db::Connection& db, Id run,
                                                   std::span<const Result> results) {
  ListsByDigest lists;
  std::vector<const KernelList*> of_result(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const KernelList list{json_of(results[i], kKernelsField), json_of(results[i], kWorkspaceField)};
    if (list.kernels.empty() && list.workspace.empty()) continue;
    const std::string both = std::string(list.workspace).append(1, '\0').append(list.kernels);
    of_result[i] = &lists.try_emplace(sha256(both), list).first->second;
  }
  if (!lists.empty())
    find_or_add(db, db.query("SELECT target FROM runs WHERE id = $1", run).value<Id>(), lists);
  std::vector<std::optional<Id>> ids;
  ids.reserve(results.size());
  for (const KernelList* list : of_result) ids.push_back(list != nullptr ? list->id : std::nullopt);
  return ids;
}

UnknownFields beside_kernel_list(const UnknownFields& fields) {
  const auto kernels = named(fields, kKernelsField);
  const auto workspace = named(fields, kWorkspaceField);
  UnknownFields others;
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    if (field != kernels && field != workspace) others.push_back(*field);
  }
  return others;
}

void restore_kernel_list(Result& result, std::string kernels, std::string workspace) {
  UnknownFields& fields = result.unknown;
  if (!workspace.empty()) fields.emplace(fields.begin(), kWorkspaceField, std::move(workspace));
  if (!kernels.empty()) fields.emplace(fields.begin(), kKernelsField, std::move(kernels));
}

}  // namespace convwatch::server
