#include "agent/runner/environment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <vector>

namespace convwatch::agent {
namespace {

constexpr std::array kRecordedPrefixes{
    "MIOPEN_", "HIP_",   "HSA_",    "ROCR_",       "ROCBLAS_",        "ROCM_PATH",
    "CUDA_",   "CUDNN_", "CUBLAS_", "NVIDIA_TF32", "GPU_MAX_",        "DNNL_",
    "ONEDNN_", "OMP_",   "GOMP_",   "KMP_",        "LD_LIBRARY_PATH", "LD_PRELOAD"};
constexpr std::array kSecretWords{"TOKEN", "SECRET", "KEY",     "PASS",    "PWD",     "CRED",
                                  "AUTH",  "COOKIE", "PRIVATE", "SESSION", "LICENSE", "WEBHOOK"};
// As in OMP_WAIT_POLICY=PASSIVE and MIOPEN_DEBUG_AMD_WINOGRAD_MPASS_F3X2.
constexpr std::array<std::string_view, 4> kHarmlessWords{"=PASSIVE", "_MPASS_", "MULTIPASS", "BYPASS"};
constexpr std::size_t kMostVariables = 500;
// A GPU's UUID has up to 16 letters and digits in a row, and generated tokens have 20 or more.
constexpr std::size_t kShortestToken = 20;

bool has_secret_word(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::toupper(c); });
  for (const std::string_view word : kHarmlessWords) {
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word)) {
      text.replace(at, word.size(), " ");
    }
  }
  return std::ranges::any_of(kSecretWords,
                             [&](const char* word) { return text.find(word) != std::string::npos; });
}

bool looks_generated(std::string_view value) {
  std::size_t length = 0;
  bool digit = false;
  for (const unsigned char c : value) {
    length = std::isalnum(c) != 0 ? length + 1 : 0;
    digit = length > 0 && (digit || std::isdigit(c) != 0);
    if (digit && length >= kShortestToken) return true;
  }
  return false;
}

// The hash of a list of hashes.
std::string sha256_of_all(const std::vector<std::string>& hashes) {
  const std::string text = fmt::format("{}", fmt::join(hashes, " "));
  std::array<unsigned char, 32> digest{};
  const bool known = std::ranges::count(hashes, "") == 0 &&
                     EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(), nullptr) == 1;
  return known ? fmt::format("{:02x}", fmt::join(digest, "")) : "";
}

}  // namespace

bool is_recorded_variable(std::string_view name, std::string_view value) {
  if (std::ranges::none_of(kRecordedPrefixes, [&](const char* prefix) { return name.starts_with(prefix); }))
    return false;
  // An address may carry a password or a signature anywhere.
  const bool address = value.find("://") != value.npos || value.find('@') != value.npos;
  // Spack and Nix put a hash in every path, and MIOpen's solver names are as long as tokens.
  const bool path =
      value.starts_with('/') && (name.ends_with("_PATH") || name.ends_with("_DIR") || name == "LD_PRELOAD");
  const bool solver = name.ends_with("_SOLVER");
  return !address && !name.ends_with("_PAT") && !has_secret_word(fmt::format("{}={}", name, value)) &&
         (path || solver || !looks_generated(value));
}

StringMap machine_environment() {
  StringMap environment;
  for (char** entry = environ; *entry != nullptr && environment.size() < kMostVariables; ++entry) {
    const std::string_view variable = *entry;
    const std::size_t equals = variable.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = variable.substr(0, equals);
    const std::string_view value = variable.substr(equals + 1);
    if (is_recorded_variable(name, value)) {
      environment[clean_text(fmt::format("env.{}", name), run_limits::kNameBytes)] = value;
    }
  }
  if (utsname system{}; uname(&system) == 0) {
    environment["host"] = system.nodename;
    environment["kernel"] = system.release;
  }
  return environment;
}

std::string sha256_of_file(const std::string& path, const std::stop_token& stop) {
  std::ifstream file(path, std::ios::binary);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  if (!file || !context || EVP_DigestInit_ex(context.get(), EVP_sha256(), nullptr) != 1) return {};
  std::vector<char> block(1 << 18);
  while (file) {
    file.read(block.data(), std::ssize(block));
    if (file.bad() || stop.stop_requested()) return {};
    if (EVP_DigestUpdate(context.get(), block.data(), static_cast<std::size_t>(file.gcount())) != 1)
      return {};
  }
  std::array<unsigned char, 32> digest{};
  if (EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) != 1) return {};
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

StringMap library_hashes(const std::string& file, const Installation& installation,
                         const std::stop_token& stop) {
  StringMap hashes;
  std::vector<std::string> all{sha256_of_file(file, stop)};
  for (const auto& [part, files] : installation.parts) {
    std::vector<std::string> each;
    for (const std::string& one : files) each.push_back(sha256_of_file(one, stop));
    all.push_back(hashes[part + "_sha256"] = sha256_of_all(each));
  }
  if (all.size() > 1) hashes["library_file_sha256"] = all.front();
  hashes["library_sha256"] = all.size() > 1 ? sha256_of_all(all) : all.front();
  for (auto& [name, hash] : hashes) {
    if (hash.empty()) hash = "unknown";
  }
  return hashes;
}

}  // namespace convwatch::agent
