"""Self-signed certificates for 127.0.0.1."""

import subprocess


def self_signed(folder, name="server"):
    """The paths of a new certificate and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=convwatch-test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", *flags.split(), *names, "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    return certificate, key
