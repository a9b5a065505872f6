// Pairs each loan with its borrower. A left join keeps the loan whose borrower is unknown.

#include <tenon/pipeline.h>

#include <iostream>
#include <string>
#include <vector>

struct Loan {
  std::string title;
  int member;
};

struct Member {
  int id;
  std::string name;
};

int main() {
  const std::vector<Loan> loans = {{"Middlemarch", 1}, {"Dune", 2}, {"Emma", 1}, {"Ulysses", 9}};
  const std::vector<Member> members = {{1, "Ada"}, {2, "Ben"}, {3, "Cy"}};

  tenon::Pipeline pipeline;
  const auto by_member = pipeline.source("loans", loans).key_by(&Loan::member);
  const auto by_id = pipeline.source("members", members).key_by(&Member::id);
  by_member.join(by_id, {.type = tenon::JoinType::left})
      .named("borrowers")
      .map([](const Loan& loan, const Member* member) {
        return loan.title + ": " + (member != nullptr ? member->name : "unknown");
      })
      .sink([](const std::string& line) { std::cout << line << '\n'; });

  const tenon::Report report = pipeline.run();
  std::cout << report["borrowers"].sides[1].unmatched << " member has no loan\n";
}

// It prints, in some order:
//   Middlemarch: Ada
//   Dune: Ben
//   Emma: Ada
//   Ulysses: unknown
//   1 member has no loan
