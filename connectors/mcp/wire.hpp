// What the MCP endpoint, the stdio relay and the client of other servers all know of the protocol.
#pragma once

#include <array>
#include <string_view>
#include "policy/values/json.hpp"

namespace postern::mcp {

// From this revision on there is no handshake: each request names its revision.
constexpr std::string_view kModern = "2026-07-28";
constexpr std::array<std::string_view, 4> kLegacy = {"2025-11-25", "2025-06-18", "2025-03-26",
                                                     "2024-11-05"};
constexpr std::string_view kVersionKey = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

constexpr int kParseError = -32700;
constexpr int kInvalidRequest = -32600;
constexpr int kUnknownMethod = -32601;
constexpr int kInvalidParams = -32602;
constexpr int kServerError = -32000;
constexpr int kHeaderMismatch = -32020;
constexpr int kUnsupportedVersion = -32022;

// A header value that is not plain ASCII stands in base64 between these.
constexpr std::string_view kEncodedOpen = "=?base64?";
constexpr std::string_view kEncodedClose = "?=";

inline std::string header_text(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c < 127; });
  return plain && trim(text) == text && !text.starts_with(kEncodedOpen)
             ? std::string(text)
             : cat(kEncodedOpen, base64(text), kEncodedClose);
}

inline json::object error_reply(const json::value& id, int code, std::string_view message) {
  return {{"jsonrpc", "2.0"},
          {"id", id},
          {"error", json::object{{"code", code}, {"message", message}}}};
}

}  // namespace postern::mcp
