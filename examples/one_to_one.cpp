// Each parcel has one receipt. A second receipt is a dead letter, and a parcel with none comes out at the
// end.

#include <tenon/pipeline.h>

#include <iostream>
#include <string>
#include <vector>

struct Parcel {
  std::string code;
};

struct Receipt {
  std::string parcel;
  std::string signed_by;
};

int main() {
  tenon::Pipeline pipeline;
  const auto parcels = pipeline.source("parcels", std::vector<Parcel>{{"P1"}, {"P2"}, {"P3"}});
  const auto receipts =
      pipeline.source("receipts", std::vector<Receipt>{{"P1", "Ada"}, {"P1", "Ben"}, {"P3", "Cy"}});

  parcels.key_by(&Parcel::code)
      .join(receipts.key_by(&Receipt::parcel), {.type = tenon::JoinType::left,
                                                .cardinality = tenon::Cardinality::one_to_one,
                                                .on_duplicate = tenon::OnDuplicate::dead_letter,
                                                .max_matched_keys = 100'000})
      .named("delivery")
      .sink([](const Parcel& parcel, const Receipt* receipt) {
        std::cout << parcel.code << ": " << (receipt != nullptr ? receipt->signed_by : "not delivered")
                  << '\n';
      });

  pipeline.on_dead_letter([](const tenon::DeadLetter& letter) {
    std::cout << letter.node << ": " << letter.item<Receipt>()->signed_by << " signed for "
              << letter.key<std::string>().value_or("?") << " too\n";
  });
  pipeline.run();
}

// It prints:
//   P1: Ada
//   delivery: Ben signed for P1 too
//   P3: Cy
//   P2: not delivered
