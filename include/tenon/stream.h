#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tenon/concepts.h"
#include "tenon/detail/accumulation.h"
#include "tenon/lookup.h"
#include "tenon/options.h"

// The handles with which a pipeline is put together. They are cheap to copy, and last as long as their
// Pipeline. Each call adds a node; to use one handle twice is to fan out.
//
// Your functions are called one at a time, on the thread that runs the pipeline, so they need no locks.
namespace tenon {

template <class T, class K>
class Keyed;
template <class L, class R>
class Joined;

/// What every node has.
template <class Self>
class NodeHandle {
 public:
  explicit NodeHandle(detail::Node& node) : node_(&node) {}

  /// Its name in the report, in errors and in dead letters.
  Self named(std::string name) const {
    detail::set_name(*node_, std::move(name));
    return Self(*node_);
  }
  /// By default an error fails the run. A join's policy covers its keys and its condition.
  Self on_error(const ErrorPolicy& policy) const {
    detail::set_policy(*node_, policy);
    return Self(*node_);
  }

 protected:
  detail::Node* node_;
};

class Sink : public NodeHandle<Sink> {
 public:
  using NodeHandle::NodeHandle;
};

/// Items of type T. They keep their order and their times through the steps that take one at a time.
template <class T>
class Stream : public NodeHandle<Stream<T>> {
 public:
  using NodeHandle<Stream>::NodeHandle;

  template <MappingOf<T> F>
  [[nodiscard]] auto map(F function) const {
    using U = detail::ResultOf<F, T>;
    return Stream<U>(detail::add_map(*node_, detail::erase<T, U>(std::move(function))));
  }

  template <TestOf<T> F>
  [[nodiscard]] Stream filter(F test) const {
    return Stream(detail::add_filter(*node_, detail::erase<T, bool>(std::move(test))));
  }

  /// Gives the items of the range that the function returns, which must end.
  template <ExpansionOf<T> F>
  [[nodiscard]] auto flat_map(F function) const {
    return expand(std::move(function), "flat_map");
  }

  template <FunctionOf<T> F>
  Sink sink(F function) const {
    return Sink(detail::add_sink(*node_, detail::erase<T, void>(std::move(function))));
  }

  /// The items of all the streams, as they come.
  template <std::same_as<Stream>... Others>
  [[nodiscard]] Stream merge(const Others&... others) const {
    return Stream(detail::add_merge({node_, others.node_...}));
  }

  /// Gives the items new times, and a watermark that follows those.
  template <ChronoTimeOf<T> F>
  [[nodiscard]] Stream timed_by(F time_of, const TimeOptions& options = {}) const {
    return Stream(detail::add_timing(*node_, detail::erase_time<T>(std::move(time_of)), options));
  }

  /// Never an empty batch. A batch has no time: a join on time that follows needs `timed_by`.
  [[nodiscard]] Stream<std::vector<T>> batch(const BatchOptions& options) const {
    const auto gather = [](detail::Items items, std::size_t count, void* room) {
      std::vector<T> gathered;
      gathered.reserve(count);
      for (std::size_t i = 0; i < count; ++i) gathered.push_back(std::move(*static_cast<T*>(items[i])));
      ::new (room) std::vector<T>(std::move(gathered));
    };
    return Stream<std::vector<T>>(detail::add_batcher(
        *node_, {&detail::item_type<std::vector<T>>, gather, &detail::item_codec<T>}, options));
  }

  /// The items of each batch, or of any other range.
  [[nodiscard]] auto unbatch() const
    requires detail::is_range<T>
  {
    return expand([](T&& items) { return std::move(items); }, "unbatcher");
  }

  /// For a join or an aggregation. Several parts make one key; with none, all items have the same key.
  template <HashableKeyOf<T>... Parts>
  [[nodiscard]] auto key_by(Parts... parts) const {
    using K = detail::Owned<typename detail::KeyOf<T, Parts...>::Key>;
    return Keyed<T, K>({node_, detail::erase_key<T>(std::move(parts)...), &detail::item_codec<T>});
  }

  /// Pairs each item with what a map has for its key, or with what a function returns for it at once. A map
  /// or function that is passed by name must outlive the run.
  template <HashableKeyOf<T> F, MapOrFunctionOfKey<detail::QuestionFor<F, T>> Store>
  [[nodiscard]] auto lookup(F key_of, Store&& store, const LookupOptions& options = {}) const {
    using V = detail::LookedUp<Store, detail::QuestionFor<F, T>>;
    return ask<V, false>(std::move(key_of), std::forward<Store>(store), options);
  }

  /// Likewise, but the function is given a `Reply<V>`, which it may answer later. The items keep their order.
  /// The key lasts only as long as the call.
  template <Item V, HashableKeyOf<T> F, FunctionOfKeyAndReply<detail::QuestionFor<F, T>, V> Ask>
  [[nodiscard]] auto lookup(F key_of, Ask function, const LookupOptions& options = {}) const {
    return ask<V, true>(std::move(key_of), std::move(function), options);
  }

 private:
  using NodeHandle<Stream>::node_;

  template <class F>
  auto expand(F function, const char* kind) const {
    using Range = detail::Returned<F, T>;
    using U = detail::ElementOf<Range>;
    auto collector = std::make_shared<detail::Collector*>();
    auto collect = [function = std::move(function), collector](detail::Argument<F, T> item) mutable {
      constexpr bool owns_range =
          !std::is_lvalue_reference_v<Range> && !std::ranges::enable_view<std::remove_cvref_t<Range>>;
      (*collector)->begin();
      for (auto&& element : std::invoke(function, std::forward<decltype(item)>(item))) {
        constexpr bool moves = owns_range || std::is_rvalue_reference_v<decltype(element)>;
        U made(static_cast<
               std::conditional_t<moves, std::remove_reference_t<decltype(element)>&&, decltype(element)>>(
            element));
        (*collector)->add(std::addressof(made));
      }
    };
    detail::FunctionPtr erased = detail::erase<T, void>(std::move(collect), detail::appetite_of<F, T>());
    return Stream<U>(
        detail::add_flat_map(*node_, {std::move(erased), &detail::item_type<U>, collector}, kind));
  }

  template <class V, bool AnswersLater, class F, class Store>
  Joined<T, V> ask(F key_of, Store&& store, const LookupOptions& options) const {
    const detail::KeyedInput input{node_, detail::erase_key<T>(key_of), &detail::item_codec<T>};
    auto asker = std::make_unique<detail::TypedAsker<T, V, F, Store, AnswersLater>>(
        std::move(key_of), std::forward<Store>(store));
    return Joined<T, V>(detail::add_lookup(input, std::move(asker), options));
  }
};

/// The results of a join or a lookup. Its functions take the two sides (see FunctionOfPair), which last as
/// long as the call. A result has the time of its left item, or if there is none, of its right.
template <class L, class R>
class Joined : public NodeHandle<Joined<L, R>> {
 public:
  using NodeHandle<Joined>::NodeHandle;

  /// Only straight after a join: two items match only if this holds too. Unlike `filter`, which comes
  /// afterwards, it can leave an item unmatched.
  template <FunctionOfPair<L, R> F>
  Joined on(F condition) const {
    detail::add_condition(*node_, detail::erase<detail::Pair, bool>(OnPair<F>{std::move(condition)}));
    return *this;
  }

  template <FunctionOfPair<L, R> F>
  [[nodiscard]] auto map(F function) const {
    return pairs().map(OnPair<F>{std::move(function)});
  }
  template <FunctionOfPair<L, R> F>
  [[nodiscard]] Joined filter(F test) const {
    return Joined(detail::add_filter(*node_, detail::erase<detail::Pair, bool>(OnPair<F>{std::move(test)})));
  }
  template <FunctionOfPair<L, R> F>
  [[nodiscard]] auto flat_map(F function) const {
    return pairs().flat_map(OnPair<F>{std::move(function)});
  }
  template <FunctionOfPair<L, R> F>
  Sink sink(F function) const {
    return pairs().sink(OnPair<F>{std::move(function)});
  }

 private:
  using NodeHandle<Joined>::node_;
  template <class F>
  using OnPair = detail::OnPair<L, R, F>;

  Stream<detail::Pair> pairs() const { return Stream<detail::Pair>(*node_); }
};

/// What one key's items in one window add up to. Its time is the last instant of the window.
template <class K, class V>
struct Windowed {
  Window window;
  K key;
  V value;
};

template <class K, class V>
struct Codec<Windowed<K, V>> : detail::OwnCodec<Windowed<K, V>, &Windowed<K, V>::window, &Windowed<K, V>::key,
                                                &Windowed<K, V>::value> {};

/// One input of an aggregate join: see tenon/aggregate_join.h.
template <class T, class K, class A>
struct Branch {
  detail::AggregatedInput input;
};

/// A stream with a key. It is the left side of the joins that it starts, and may be their right side too.
template <class T, class K>
class Keyed {
 public:
  explicit Keyed(detail::KeyedInput input) : input_(std::move(input)) {}

  /// Pairs each item with every item of its key on the other side. It keeps them until the other side ends,
  /// unless the options bound that.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> join(const Keyed<R, RightKey>& right, const JoinOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, options));
  }

  /// With those whose time lies within the interval from its own.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> interval_join(const Keyed<R, RightKey>& right, const Interval& interval,
                                           const JoinOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, interval, options));
  }

  /// With those in the same window, once for each window.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> window_join(const Keyed<R, RightKey>& right, const Windows& windows,
                                         const JoinOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, windows, options));
  }

  /// With the one that is closest in time. The left items keep their order, as in the next two.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> asof_join(const Keyed<R, RightKey>& right,
                                       const AsofOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, options));
  }

  /// With the one that came last. The right items that are there at the start are loaded first.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> latest_join(const Keyed<R, RightKey>& right,
                                         const LatestOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, options, /*pairs_with_all=*/false));
  }

  /// With all that have come so far.
  template <class R, SameKindOfKey<K> RightKey>
  [[nodiscard]] Joined<T, R> all_join(const Keyed<R, RightKey>& right,
                                      const LatestOptions& options = {}) const {
    return Joined<T, R>(detail::add_join(input_, right.input_, options, /*pairs_with_all=*/true));
  }

  /// One result for each key and window that has items, when the window closes. Each starts from a copy of
  /// `empty`. Empty keys form a group.
  template <AccumulatorOf<T> A>
  [[nodiscard]] auto aggregate(const Windows& windows, A empty, const AggregateOptions& options = {}) const {
    using Result = Windowed<K, detail::TotalOf<A>>;
    const auto finish = [](const detail::Totals& totals) {
      return Result{totals.window, detail::key_in<K>(totals), detail::total_of<A>(totals.accumulators[0])};
    };
    return Stream<Result>(detail::add_aggregation(branch(std::move(empty)).input, windows, options,
                                                  detail::erase<detail::Totals, Result>(finish)));
  }

  /// For `aggregate_join`. It may look back less far than the join does.
  template <AccumulatorOf<T> A>
  [[nodiscard]] Branch<T, K, A> branch(A empty, std::optional<Duration> within = std::nullopt) const {
    return {{input_, std::make_shared<detail::TypedAccumulation<T, A>>(std::move(empty)), within}};
  }

 private:
  template <class, class>
  friend class Keyed;

  detail::KeyedInput input_;
};

}  // namespace tenon
