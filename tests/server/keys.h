// Keys and certificates that are made for one test.
#pragma once

#include <string>

namespace plateau::core {

// Both are PEM.
struct KeyPair {
  std::string key;
  std::string certificate;
};

// What a client trusts, and what it shows if `own` is not empty.
struct ClientTls {
  std::string authority;
  KeyPair own;
};

KeyPair MakeAuthority(const std::string& name);
// For a server on 127.0.0.1, or for a client.
KeyPair MakeSignedPair(const KeyPair& authority, bool is_authority = false);

// The text of an SSLConfig. With an authority, it asks clients for certificates.
std::string SslConfigText(const KeyPair& server, const std::string& client_authority = "");

}  // namespace plateau::core
