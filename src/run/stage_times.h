#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <utility>

#include "base/thread_time.h"
#include "run/report.h"

namespace tenon::run {

/// Adds up the processor time of each kind of work, for the report. Waiting, for a core or a pipe, is none.
class StageTimes {
 public:
  struct Account {
    std::string name;
    bool serial = false;
    std::atomic<std::int64_t> ns = 0;
  };

  /// Charges this thread's time to an account, or to none, and pauses the one that it was charged to before.
  class Charge {
   public:
    explicit Charge(Account* account) : outer_(switch_to(account)) {}
    Charge(const Charge&) = delete;
    Charge& operator=(const Charge&) = delete;
    ~Charge() { switch_to(outer_); }

   private:
    static Account* switch_to(Account* account) {
      thread_local Account* current = nullptr;
      thread_local std::int64_t since_ns = 0;
      if (current == nullptr && account == nullptr) return nullptr;
      const std::int64_t now_ns = thread_time().count();
      if (current != nullptr) current->ns += now_ns - since_ns;
      since_ns = now_ns;
      return std::exchange(current, account);
    }

    Account* outer_;
  };

  explicit StageTimes(bool is_on) : is_on_(is_on) {}

  /// Before the run. Null if it is off.
  Account* open(std::string name, bool serial) {
    if (!is_on_) return nullptr;
    Account& account = accounts_.emplace_back();
    account.name = std::move(name);
    account.serial = serial;
    return &account;
  }

  void report(Report& report) const {
    for (const Account& account : accounts_) {
      if (account.ns > 0)
        report.stages.push_back({account.name, static_cast<double>(account.ns) / 1e9, account.serial});
    }
  }

 private:
  bool is_on_;
  std::deque<Account> accounts_;
};

}  // namespace tenon::run
