#include "serve/http_server.h"

#include <fmt/core.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/names.h"

namespace tenon::serve {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t most_connections = 256;
constexpr std::size_t piece_bytes = std::size_t{1} << 20;
/// For a whole request to come, or a whole answer or piece of a file to go.
constexpr std::chrono::seconds patience(60);

struct Service {
  std::function<Response(const Request&)> handler;
  std::size_t body_bytes = 0;
  std::atomic<std::size_t> connections = 0;
};

Request request_of(http::request<http::string_body> message) {
  const std::string target(message.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  Request request{std::string(message.method_string()), target.substr(0, mark),
                  target.substr(std::min(mark + 1, target.size()))};
  for (const auto& field : message)
    request.headers[lower_case(std::string(field.name_string()))] = std::string(field.value());
  request.body = std::move(message.body());
  return request;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Service& service)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), service_(service) {
    ++service_.connections;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { --service_.connections; }

  void read() {
    parser_.emplace().body_limit(service_.body_bytes);
    set_deadline();
    http::async_read(
        socket_, buffer_, *parser_,
        Done([self = shared_from_this()](error_code error, std::size_t) { self->answer(error); }));
  }

 private:
  /// One type for all handlers keeps the templates few.
  using Done = std::function<void(error_code, std::size_t)>;

  void set_deadline() {
    deadline_.expires_after(patience);
    deadline_.async_wait([connection = weak_from_this()](error_code error) {
      const auto self = connection.lock();
      if (!error && self && self->deadline_.expiry() <= std::chrono::steady_clock::now()) self->close();
    });
  }

  void close() {
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

  void answer(error_code error) {
    if (error == http::error::body_limit)
      return write(
          {.status = 413, .body = fmt::format("A request may have {} bytes.\n", service_.body_bytes)}, false);
    if (error == http::error::end_of_stream || error == asio::error::operation_aborted) return;
    if (error) return write({.status = 400, .body = "This is no HTTP request.\n"}, false);
    const bool keeps_alive = parser_->keep_alive();
    Request request = request_of(parser_->release());
    const bool wants_body = request.method != "HEAD";
    if (!wants_body) request.method = "GET";
    try {
      write(service_.handler(request), keeps_alive, wants_body);
    } catch (const std::exception& failure) {
      write({.status = 500, .body = std::string(failure.what()) + '\n'}, false, wants_body);
    }
  }

  void write(Response response, bool keeps_alive, bool with_body = true) {
    answer_ = {};
    answer_.result(response.status);
    answer_.keep_alive(keeps_alive);
    answer_.set(http::field::content_type, response.content_type);
    answer_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) answer_.set(name, value);
    file_ = std::move(response.file);
    const auto status = file_.is_open() ? status_of(file_.number()) : std::nullopt;
    answer_.content_length(status ? status->st_size : response.body.size());
    file_bytes_left_ = status && with_body ? status->st_size : 0;
    if (with_body) answer_.body() = std::move(response.body);
    set_deadline();
    http::async_write(socket_, answer_, after_write(keeps_alive));
  }

  Done after_write(bool keeps_alive) {
    return [self = shared_from_this(), keeps_alive](error_code error, std::size_t) {
      if (error) return;
      if (self->file_bytes_left_ > 0) return self->write_piece_of_file(keeps_alive);
      self->file_ = {};
      if (keeps_alive) self->read();
    };
  }

  // If the file has shrunk, the connection ends, which tells the client so.
  void write_piece_of_file(bool keeps_alive) {
    std::string& piece = answer_.body();
    piece.resize(std::min(file_bytes_left_, piece_bytes));
    const ssize_t bytes = ::read(file_.number(), piece.data(), piece.size());
    if (bytes <= 0) return;
    file_bytes_left_ -= bytes;
    set_deadline();
    asio::async_write(socket_, asio::buffer(piece, bytes), after_write(keeps_alive));
  }

  tcp::socket socket_;
  asio::steady_timer deadline_;
  Service& service_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> answer_;
  Descriptor file_;
  std::size_t file_bytes_left_ = 0;
};

}  // namespace

class HttpServer::State {
 public:
  State(const Settings& settings, std::function<Response(const Request&)> handler)
      : service_{std::move(handler), settings.body_bytes} {
    error_code error;
    const auto address =
        asio::ip::make_address(settings.address == "localhost" ? "127.0.0.1" : settings.address, error);
    if (error)
      throw UsageError(fmt::format("\"{}\" is no IP address to listen on", printable(settings.address)));
    try {
      acceptor_ = tcp::acceptor(context_, {address, settings.port});
    } catch (const boost::system::system_error& failure) {
      throw UsageError(fmt::format("cannot listen on port {} of {}: {}", settings.port, settings.address,
                                   lower_case(failure.code().message())));
    }
    endpoint = acceptor_.local_endpoint();
    accept();
    while (threads_.size() < settings.threads) threads_.emplace_back([this] { context_.run(); });
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() { context_.stop(); }

  tcp::endpoint endpoint;

 private:
  void accept() {
    acceptor_.async_accept(
        asio::any_io_executor(asio::make_strand(context_)), [this](error_code error, tcp::socket socket) {
          // With no descriptor left, the next try would fail as quickly.
          if (error) std::this_thread::sleep_for(std::chrono::milliseconds(50));
          if (!error && service_.connections < most_connections) {
            const asio::any_io_executor strand = socket.get_executor();
            asio::post(strand, [connection = std::make_shared<Connection>(std::move(socket), service_)] {
              connection->read();
            });
          }
          accept();
        });
  }

  Service service_;
  asio::io_context context_;
  tcp::acceptor acceptor_{context_};
  std::vector<std::jthread> threads_;
};

HttpServer::HttpServer(const Settings& settings, std::function<Response(const Request&)> handler)
    : state_(std::make_unique<State>(settings, std::move(handler))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return state_->endpoint.port(); }

std::string HttpServer::url() const {
  const asio::ip::address address = state_->endpoint.address();
  return fmt::format("http://{}:{}", address.is_v6() ? "[" + address.to_string() + "]" : address.to_string(),
                     port());
}

}  // namespace tenon::serve
