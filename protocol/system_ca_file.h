#pragma once

#include <unistd.h>

#include <initializer_list>

namespace convwatch {

// This system's trusted certificates, or null. libcurl knows only where the machine that built it kept them,
// and the portable package takes its libcurl to other distributions.
inline const char* system_ca_file() {
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu
                           "/etc/pki/tls/certs/ca-bundle.crt",    // RHEL
                           "/etc/ssl/ca-bundle.pem"}) {           // SUSE
    if (access(file, R_OK) == 0) return file;
  }
  return nullptr;
}

}  // namespace convwatch
