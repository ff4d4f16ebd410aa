#pragma once

#include <boost/beast/http/basic_parser.hpp>

#include <memory>
#include <optional>
#include <string>

#include "io/text.h"
#include "server/api/call.h"

namespace plateau::core {

namespace http = boost::beast::http;
using ErrorCode = boost::system::error_code;
using BeastText = boost::beast::string_view;

inline constexpr size_t kMaxHeaderBytes = 32 << 10;

// Keeps the few headers that matter, and puts the body straight into the call.
class RequestParser final : public http::basic_parser<true> {
 public:
  RequestParser(const Account& account, size_t max_body_bytes)
      : call(std::make_shared<Call>(Protocol::kRest, account)) {
    header_limit(kMaxHeaderBytes);
    body_limit(max_body_bytes);
  }

  std::shared_ptr<Call> call;
  std::string verb;
  std::string path;
  bool has_web_origin = false;
  bool is_http10 = false;
  bool expects_continue = false;
  bool awaits_body = false;
  std::optional<Error> refusal;  // If set, the body is read only to reach the next request.

 private:
  void on_request_impl(http::verb, BeastText method, BeastText target, int version, ErrorCode&) override {
    verb = method;
    path = target.substr(0, target.find('?'));
    is_http10 = version == 10;
  }
  void on_field_impl(http::field field, BeastText, BeastText value, ErrorCode&) override {
    if (field == http::field::expect) expects_continue = !is_http10 && AsciiLower(value) == "100-continue";
    // TensorFlow Serving passes over any other encoding, and clients do send such as "UTF-8".
    if (field == http::field::content_encoding) call->gzipped = AsciiLower(value).find("gzip") != std::string::npos;
    if (field == http::field::origin) has_web_origin = value.starts_with("http://") || value.starts_with("https://");
  }
  // Memory is allocated as the bytes arrive, because Content-Length cannot be trusted.
  size_t on_body_impl(BeastText bytes, ErrorCode&) override {
    if (!refusal) call->body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, BeastText bytes, ErrorCode& error) override { return on_body_impl(bytes, error); }

  void on_response_impl(int, BeastText, int, ErrorCode&) override {}
  void on_header_impl(ErrorCode&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, ErrorCode&) override {}
  void on_chunk_header_impl(uint64_t, BeastText, ErrorCode&) override {}
  void on_finish_impl(ErrorCode&) override {}
};

}  // namespace plateau::core
