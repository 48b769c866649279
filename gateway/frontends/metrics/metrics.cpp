#include "gateway/frontends/metrics/metrics.hpp"
#include "gateway/features/registry/action_lists.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace postern {
namespace {

// Prometheus's text format, version 0.0.4. No label's value needs escaping.
class Exposition {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += cat("# HELP ", name, ' ', help, "\n# TYPE ", name, ' ', type, '\n');
  }
  template <class Value>
  void sample(std::string_view suffix_and_labels, const Value& value) {
    text += cat(name_, suffix_and_labels, ' ', value, '\n');
  }
  void gauge(std::string_view name, std::string_view help, std::int64_t value) {
    family(name, "gauge", help);
    sample("", value);
  }

  std::string text;

 private:
  std::string_view name_;
};

std::string seconds(std::int64_t microseconds) {
  return cat(microseconds / 1'000'000, '.', cat(1'000'000 + microseconds % 1'000'000).substr(1));
}

void add_counters(Exposition& out, const Counters::Counts& counts) {
  out.family("postern_calls_total", "counter", "Tool calls, by tool and verdict.");
  for (const auto& [key, count] : counts.calls) {
    out.sample(cat("{tool=\"", key.first, "\",verdict=\"", key.second, "\"}"), count);
  }
  out.family("postern_call_duration_seconds", "histogram",
             "The work on a call, without waiting for news.");
  std::int64_t calls = 0;
  for (std::size_t i = 0; i < counts.times.size(); ++i) {
    calls += counts.times.at(i);
    const auto bound = i < Counters::kBounds.size() ? seconds(Counters::kBounds.at(i)) : "+Inf";
    out.sample(cat("_bucket{le=\"", bound, "\"}"), calls);
  }
  out.sample("_sum", seconds(counts.time.count()));
  out.sample("_count", calls);
  out.family("postern_action_changes_total", "counter", "Changes of actions, by the new state.");
  for (const auto& state : state_names()) {
    const auto found = counts.changes.find(state);
    out.sample(cat("{state=\"", state, "\"}"), found == counts.changes.end() ? 0 : found->second);
  }
}

void add_state(Exposition& out, Core& core, Mailboxes& mailboxes) {
  const auto users = store::users(*core.db.read());
  out.family("postern_actions", "gauge", "Actions that have not ended, by state.");
  for (const auto state : {State::held, State::approved, State::sending, State::unknown}) {
    std::int64_t count = 0;
    for (const auto& user : users) count += store::count_in(*core.db.read(), user.id, state);
    out.sample(cat("{state=\"", state_name(state), "\"}"), count);
  }
  std::int64_t accounts = 0;
  std::int64_t failing = 0;
  for (const auto& user : users) {
    for (const auto& box : mailboxes.of(user.id)) {
      const auto status = box->mirror->status();
      ++accounts;
      failing += status.error.empty() || status.paused ? 0 : 1;
    }
  }
  out.gauge("postern_users", "Users.", std::ssize(users));
  out.gauge("postern_accounts", "Mail accounts.", accounts);
  out.gauge("postern_accounts_failing", "Accounts whose last sync of mail failed.", failing);
  out.gauge("postern_audit_head", "The number of the last audit entry.",
            store::audit_head(*core.db.read()).first);
}

void add_machine(Exposition& out, const Home& home) {
  if (struct stat file{}; ::stat(home.state_file().c_str(), &file) == 0) {
    out.gauge("postern_state_bytes", "The size of the state.", file.st_size);
  }
  if (struct statvfs disk{}; ::statvfs(home.path().c_str(), &disk) == 0) {
    out.gauge("postern_disk_free_bytes", "Room on the home's disk.",
              static_cast<std::int64_t>(disk.f_bavail * disk.f_frsize));
  }
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  out.family("process_cpu_seconds_total", "counter", "Processor time.");
  out.sample("", seconds((usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1'000'000 +
                         usage.ru_utime.tv_usec + usage.ru_stime.tv_usec));
  const auto pages = read_file("/proc/self/statm");
  out.gauge("process_resident_memory_bytes", "Memory in use.",
            parse_integer(split(pages, ' ').at(1)).value_or(0) * ::sysconf(_SC_PAGESIZE));
}

}  // namespace

MetricsService::MetricsService(Core& core, Mailboxes& mailboxes, Strings hosts)
    : core_(core), mailboxes_(mailboxes), hosts_(std::move(hosts)), started_(to_unix(core.now())) {}

std::variant<std::size_t, web::Response> MetricsService::admit(const web::Request& /*head*/) {
  return std::size_t{0};
}

web::Response MetricsService::error(int status, std::string_view message) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, cat(message, '\n')};
}

void MetricsService::handle(web::Request request, web::Respond respond) {
  if (!is_own_host(request.header("Host").value_or(""), hosts_)) {
    return respond(error(403, "Use this listener's IP address, or add its name to serve.hosts."));
  }
  if (request.path != "/metrics" || request.method != "GET") {
    return respond(error(404, "This listener answers GET /metrics alone."));
  }
  Exposition out;
  out.family("postern_build_info", "gauge", "The version.");
  out.sample("{version=\"" POSTERN_VERSION "\"}", 1);
  out.gauge("process_start_time_seconds", "When it began to serve.", started_);
  add_counters(out, core_.counters.counts());
  add_state(out, core_, mailboxes_);
  add_machine(out, core_.home);
  respond(
      {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, std::move(out.text)});
}

}  // namespace postern
