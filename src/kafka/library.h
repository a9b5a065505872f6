#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>

#include "connect/shared_library.h"

namespace tenon::kafka {

struct Rdkafka : connect::SharedLibrary {
  Rdkafka() : SharedLibrary({"librdkafka.so.1", "Kafka", "librdkafka1"}) {}

  TENON_IMPORT(rd_kafka_abort_transaction);
  TENON_IMPORT(rd_kafka_assign);
  TENON_IMPORT(rd_kafka_assignment_lost);
  TENON_IMPORT(rd_kafka_begin_transaction);
  TENON_IMPORT(rd_kafka_commit_queue);
  TENON_IMPORT(rd_kafka_commit_transaction);
  TENON_IMPORT(rd_kafka_committed);
  TENON_IMPORT(rd_kafka_conf_destroy);
  TENON_IMPORT(rd_kafka_conf_new);
  TENON_IMPORT(rd_kafka_conf_set);
  TENON_IMPORT(rd_kafka_conf_set_dr_msg_cb);
  TENON_IMPORT(rd_kafka_conf_set_error_cb);
  TENON_IMPORT(rd_kafka_conf_set_log_cb);
  TENON_IMPORT(rd_kafka_conf_set_opaque);
  TENON_IMPORT(rd_kafka_conf_set_rebalance_cb);
  TENON_IMPORT(rd_kafka_consume_queue);
  TENON_IMPORT(rd_kafka_consume_start_queue);
  TENON_IMPORT(rd_kafka_consume_stop);
  TENON_IMPORT(rd_kafka_consumer_group_metadata_destroy);
  TENON_IMPORT(rd_kafka_consumer_group_metadata_new);
  TENON_IMPORT(rd_kafka_consumer_poll);
  TENON_IMPORT(rd_kafka_destroy_flags);
  TENON_IMPORT(rd_kafka_err2str);
  TENON_IMPORT(rd_kafka_error_code);
  TENON_IMPORT(rd_kafka_error_destroy);
  TENON_IMPORT(rd_kafka_error_is_retriable);
  TENON_IMPORT(rd_kafka_error_string);
  TENON_IMPORT(rd_kafka_event_destroy);
  TENON_IMPORT(rd_kafka_event_error);
  TENON_IMPORT(rd_kafka_fatal_error);
  TENON_IMPORT(rd_kafka_flush);
  TENON_IMPORT(rd_kafka_get_watermark_offsets);
  TENON_IMPORT(rd_kafka_header_get_all);
  TENON_IMPORT(rd_kafka_init_transactions);
  TENON_IMPORT(rd_kafka_last_error);
  TENON_IMPORT(rd_kafka_mem_malloc);
  TENON_IMPORT(rd_kafka_message_destroy);
  TENON_IMPORT(rd_kafka_message_headers);
  TENON_IMPORT(rd_kafka_message_timestamp);
  TENON_IMPORT(rd_kafka_metadata);
  TENON_IMPORT(rd_kafka_metadata_destroy);
  TENON_IMPORT(rd_kafka_msg_partitioner_consistent);
  TENON_IMPORT(rd_kafka_msg_partitioner_murmur2);
  TENON_IMPORT(rd_kafka_new);
  TENON_IMPORT(rd_kafka_offsets_for_times);
  TENON_IMPORT(rd_kafka_poll);
  TENON_IMPORT(rd_kafka_produceva);
  TENON_IMPORT(rd_kafka_queue_cb_event_enable);
  TENON_IMPORT(rd_kafka_queue_destroy);
  TENON_IMPORT(rd_kafka_queue_get_main);
  TENON_IMPORT(rd_kafka_queue_new);
  TENON_IMPORT(rd_kafka_queue_poll);
  TENON_IMPORT(rd_kafka_send_offsets_to_transaction);
  TENON_IMPORT(rd_kafka_subscribe);
  TENON_IMPORT(rd_kafka_topic_destroy);
  TENON_IMPORT(rd_kafka_topic_new);
  TENON_IMPORT(rd_kafka_topic_partition_list_add);
  TENON_IMPORT(rd_kafka_topic_partition_list_destroy);
  TENON_IMPORT(rd_kafka_topic_partition_list_new);
  TENON_IMPORT(rd_kafka_unsubscribe);
  TENON_IMPORT(rd_kafka_version);
};

/// Loads it, the first time. Any thread.
inline const Rdkafka& rd() {
  static const Rdkafka library;
  return library;
}

struct Release {
  void operator()(rd_kafka_t* client) const {
    rd().rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
  }
  void operator()(rd_kafka_conf_t* settings) const { rd().rd_kafka_conf_destroy(settings); }
  void operator()(rd_kafka_consumer_group_metadata_t* group) const {
    rd().rd_kafka_consumer_group_metadata_destroy(group);
  }
  void operator()(rd_kafka_error_t* error) const { rd().rd_kafka_error_destroy(error); }
  void operator()(rd_kafka_event_t* event) const { rd().rd_kafka_event_destroy(event); }
  void operator()(rd_kafka_message_t* message) const { rd().rd_kafka_message_destroy(message); }
  void operator()(const rd_kafka_metadata_t* metadata) const { rd().rd_kafka_metadata_destroy(metadata); }
  void operator()(rd_kafka_topic_t* topic) const { rd().rd_kafka_topic_destroy(topic); }
  void operator()(rd_kafka_topic_partition_list_t* list) const {
    rd().rd_kafka_topic_partition_list_destroy(list);
  }
  void operator()(rd_kafka_queue_t* queue) const {
    rd().rd_kafka_queue_cb_event_enable(queue, nullptr, nullptr);
    rd().rd_kafka_queue_destroy(queue);
  }
};

/// An object of librdkafka's. Its client must outlive it.
template <class T>
using Owned = std::unique_ptr<T, Release>;

}  // namespace tenon::kafka
