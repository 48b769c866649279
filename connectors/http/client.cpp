// HTTP/1.1 over a net::Stream. Responses are untrusted; Beast's parser frames them.
#include "connectors/http/client.hpp"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>
#include <ctime>

#include "connectors/net/dial.hpp"
#include "connectors/net/stream.hpp"
#include "connectors/net/url.hpp"
#include "policy/values/text.hpp"

namespace postern::http {
namespace {

namespace beast = boost::beast;

constexpr Seconds kConnectTimeout{30};
constexpr std::chrono::milliseconds kLastBytes{50};
constexpr std::uint32_t kMaxHeader = 65536;
constexpr std::size_t kJoinBodyUpTo = 65536;  // A body this small goes in one write with the head.

class Parser final : public beast::http::basic_parser<false> {
 public:
  explicit Parser(const Request& request) : streamed_(request.on_progress != nullptr) {
    header_limit(kMaxHeader);
    body_limit(request.max_response);
    skip(request.method == "HEAD");
  }
  Response response;

 private:
  using View = beast::string_view;
  using Fault = beast::error_code;

  void on_request_impl(beast::http::verb, View, View, int, Fault&) override {}
  void on_response_impl(int code, View, int, Fault&) override { response.status = code; }
  void on_field_impl(beast::http::field, View name, View value, Fault&) override {
    // Trailers are dropped, so that they cannot pass for headers.
    if (!in_body_) response.headers.emplace_back(name, value);
  }
#if BOOST_VERSION >= 109000
  void on_trailer_field_impl(beast::http::field, View, View, Fault&) override {}
#endif
  void on_header_impl(Fault&) override { in_body_ = true; }
  void on_body_init_impl(const boost::optional<std::uint64_t>& length, Fault&) override {
    if (length && !streamed_) response.body.reserve(*length);
  }
  std::size_t on_body_impl(View bytes, Fault&) override {
    response.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  void on_chunk_header_impl(std::uint64_t, View, Fault&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, View bytes, Fault& fault) override {
    return on_body_impl(bytes, fault);
  }
  void on_finish_impl(Fault&) override {}

  const bool streamed_;
  bool in_body_ = false;
};

// RFC 9110 section 5.6.2.
bool is_token(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return c > ' ' && c < 0x7f && !contains(std::string_view("\"(),/:;<=>?@[\\]{}"), c);
  });
}

bool has_control(std::string_view text) {
  return std::ranges::any_of(text,
                             [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f; });
}

std::string write_head(const Request& request, const std::string& host, const std::string& base) {
  const bool rooted = (base.empty() ? request.target : base).starts_with('/');
  const auto target = cat(rooted ? "" : "/", base, request.target);
  if (!is_token(request.method) || has_control(target) ||
      target.find_first_of(" \t") != std::string::npos) {
    throw invalid("The request's method or path has a space or a control character. Encode it.");
  }
  auto head = cat(request.method, " ", target, " HTTP/1.1\r\n");
  bool has_host = false;
  for (const auto& [name, value] : request.headers) {
    if (!is_token(name) || has_control(value)) {
      throw invalid(cat("The header ", in_quotes(name),
                        " has a line break or another character that HTTP forbids. Remove it."));
    }
    if (iequals(name, "Content-Length") || iequals(name, "Transfer-Encoding")) {
      throw invalid(cat("The client sets the body's length itself. Leave out ", name, "."));
    }
    has_host = has_host || iequals(name, "Host");
    head += cat(name, ": ", value, "\r\n");
  }
  if (!has_host) head += cat("Host: ", host, "\r\n");
  if (!request.body.empty() || (request.method != "GET" && request.method != "HEAD")) {
    head += cat("Content-Length: ", request.body.size(), "\r\n");
  }
  return head + "\r\n";
}

void read_message(net::Stream& stream, Parser& parser, const Request& request) {
  beast::error_code fault;
  const auto report = [&] {
    if (request.on_progress && parser.is_header_done() && parser.response.status >= 200) {
      request.on_progress(parser.response);
    }
  };
  for (auto enough_by = net::Deadline::max(); !parser.is_done() && !fault;) {
    if (const auto input = stream.input(); !input.empty()) {
      stream.consume(parser.put(boost::asio::const_buffer(input.data(), input.size()), fault));
      if (fault != beast::http::error::need_more) continue;
      // Beast bounds neither a chunk's first line nor the trailers.
      if (stream.input().size() > kMaxHeader) break;
      fault.clear();
    }
    report();
    if (request.has_enough && request.has_enough()) {
      if (enough_by == net::Deadline::max()) enough_by = net::after(kLastBytes);
      if (net::Clock::now() >= enough_by || !stream.await(enough_by)) return;
    }
    if (!parser.is_header_done() || !parser.need_eof()) {
      stream.read();
    } else if (!stream.read_or_end()) {
      parser.put_eof(fault);
    }
  }
  if (fault == beast::http::error::body_limit) {
    throw Error(Code::too_large, cat("The answer of ", stream.peer(), " is larger than ",
                                     request.max_response, " bytes. Ask for less."));
  }
  if (fault) {
    throw Error(Code::upstream, cat("The answer of ", stream.peer(), " is not valid HTTP (",
                                    fault.message(), "). Check the URL's scheme and port."));
  }
  report();
}

struct Origin {
  std::string socket_path;  // If there is no host.
  std::string host;
  std::uint16_t port = 0;
  bool tls = false;
  std::string ca_pem;
  std::string authority = "localhost";
  std::string base_path;
  Locate locate;
};

class StreamClient final : public Client {
 public:
  explicit StreamClient(Origin origin) : origin_(std::move(origin)) {}

  void connect() override { open(net::after(kConnectTimeout), nullptr); }

  Response send(const Request& request) override {
    auto head = write_head(request, origin_.authority, origin_.base_path);
    const auto deadline = net::after(request.timeout);
    open(std::min(deadline, net::after(kConnectTimeout)), request.cancel);
    if (request.before_writing) request.before_writing();
    // Only a complete exchange gives the connection back.
    auto stream = std::move(stream_);
    stream->set_deadline(deadline);
    stream->set_cancel(request.cancel);
    const bool whole = write(*stream, std::move(head), request.body);
    for (;;) {
      Parser parser(request);
      read_message(*stream, parser, request);
      if (parser.response.status / 100 == 1) continue;  // Interim (RFC 9110 section 15.2).
      stream->set_cancel(nullptr);
      if (whole && parser.is_done() && parser.keep_alive()) stream_ = std::move(stream);
      return std::move(parser.response);
    }
  }

 private:
  void open(net::Deadline deadline, const net::Signal* cancel) {
    if (stream_ && stream_->is_quiet()) return;
    stream_.reset();
    const auto& [socket_path, host, port, tls, ca_pem, authority, base_path, locate] = origin_;
    auto socket = host.empty() ? net::dial_unix(socket_path)
                  : locate ? net::dial_addresses(locate(host, port, deadline, cancel), host, port,
                                                 deadline, cancel)
                           : net::dial(host, port, deadline, cancel);
    auto stream = std::make_unique<net::Stream>(
        std::move(socket), host.empty() ? socket_path : net::peer_name(host, port),
        net::Duration::max(), cancel);
    stream->set_deadline(deadline);
    if (tls) stream->start_tls(host, ca_pem, "Check the port, or whether the URL is http://.");
    stream->set_cancel(nullptr);
    stream_ = std::move(stream);
  }

  // False if the server answered and hung up early, as it may to refuse a large body.
  static bool write(net::Stream& stream, std::string head, std::string_view body) {
    if (body.size() <= kJoinBodyUpTo) head += std::exchange(body, {});
    try {
      stream.write(head);
      stream.write(body);
      return true;
    } catch (const net::Broken&) {
      if (stream.is_quiet()) throw;
      return false;
    }
  }

  Origin origin_;
  std::unique_ptr<net::Stream> stream_;
};

}  // namespace

std::string_view header_value(const Headers& headers, std::string_view name) {
  for (const auto& [key, value] : headers) {
    if (iequals(key, name)) return value;
  }
  return {};
}

std::optional<Seconds> retry_after(const Headers& headers, Time now) {
  const std::string text(trim(header_value(headers, "Retry-After")));
  if (const auto seconds = parse_integer(text)) return Seconds(std::max<std::int64_t>(*seconds, 0));
  std::tm date{};
  if (::strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &date) == nullptr) return std::nullopt;
  return std::max(from_unix(::timegm(&date)) - now, Seconds(0));
}

std::unique_ptr<Client> Client::to_url(std::string_view base, std::string ca_pem, Locate locate) {
  const auto url = net::Url::parse(base, "https://host.example:8443/path").value();
  const bool tls = url.scheme == "https";
  if (!tls && url.scheme != "http") {
    throw invalid(cat("The server's URL has the scheme ", in_quotes(url.scheme),
                      ". Start it with http:// or https://."));
  }
  const std::uint16_t port = url.port_or_default();
  auto authority = net::peer_name(url.host, port);
  if (!url.port) authority.erase(authority.rfind(':'));
  return std::make_unique<StreamClient>(Origin{.host = url.host,
                                               .port = port,
                                               .tls = tls,
                                               .ca_pem = std::move(ca_pem),
                                               .authority = std::move(authority),
                                               .base_path = url.path,
                                               .locate = std::move(locate)});
}

std::unique_ptr<Client> Client::to_unix_socket(std::string path) {
  return std::make_unique<StreamClient>(Origin{.socket_path = std::move(path)});
}

}  // namespace postern::http
