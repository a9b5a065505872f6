"""TLS and SASL, and what is said when the first contact fails."""

from kafka_support import KafkaTest
from local_kafka import PASSWORD, USER, free_ports


def properties(**values):
    return ", ".join(f"'properties.{name.replace('_', '.')}' = '{value}'" for name, value in values.items())


def jaas(module, password):
    return f'org.apache.kafka.common.security.{module} required username="{USER}" password = "{password}";'


class ConnectionTest(KafkaTest):
    def script(self, topic, listener, more="", **values):
        more = properties(security_protocol=listener, **values) + more
        return self.stream(topic, "id INT", more, listener=listener) + "SELECT * FROM s"

    def test_tls_and_sasl_for_streams_and_sinks(self):
        trust = self.broker.folder / "ca.pem"
        self.write("in.csv", "id", 1)
        for listener, values in [
            ("SSL", {"ssl_ca_location": trust, "ssl_keystore_location": self.broker.folder / "store.pem"}),
            ("SASL_PLAINTEXT", {"sasl_jaas_config": jaas("plain.PlainLoginModule", PASSWORD)}),
            ("SASL_PLAINTEXT", {"sasl_mechanism": "PLAIN", "sasl_username": USER, "sasl_password": PASSWORD}),
            (
                "SASL_SSL",
                {
                    "sasl_mechanism": "SCRAM-SHA-512",
                    "sasl_jaas_config": jaas("scram.ScramLoginModule", PASSWORD),
                    "ssl_truststore_type": "PEM",
                    "ssl_truststore_location": trust,
                },
            ),
        ]:
            with self.subTest(listener):
                topic = self.topic()
                sink = self.options(
                    topic, properties(security_protocol=listener, **values), listener=listener
                )
                self.query(f"CREATE SINK out {sink}; INSERT INTO out SELECT * FROM 'in.csv'")
                self.assertEqual(self.values(self.script(topic, listener, **values)), [(1,)])

    def test_refusals_do_not_wait_and_show_no_secret(self):
        # A run that waited for this would time the test out.
        patient = ", connect_timeout = 1h"
        for mechanism in ("PLAIN", "SCRAM-SHA-512"):
            login = {"sasl_mechanism": mechanism, "sasl_jaas_config": jaas("Module", "hunter2")}
            script = self.script("any", "SASL_PLAINTEXT", patient, **login)
            error = self.failure(script)
            self.assertIn("refuses the login", error)
            explained = self.tenon("explain", "-c", script)
            self.assertNotIn("hunter2", error + explained.stdout + explained.stderr)
        self.assertIn("certificate", self.failure(self.script("any", "SSL", patient)))
        self.assertIn('has no topic "absent"', self.failure(self.script("absent", "PLAINTEXT", patient)))
        self.write("in.csv", "id", 1)
        sink = f"CREATE SINK out {self.options('absent')}; INSERT INTO out SELECT * FROM 'in.csv'"
        self.assertIn('has no topic "absent"', self.failure(sink))

    def test_a_broker_that_is_not_there(self):
        address = f"127.0.0.1:{free_ports(1)[0]}"
        error = self.failure(
            f"""CREATE STREAM s (id INT) WITH (connector = 'kafka', brokers = '{address}', topic = 't',
                                               connect_timeout = 1s);
                SELECT * FROM s"""
        )
        self.assertRegex(error, f"Kafka at {address} is out of reach: .*Connection refused")
