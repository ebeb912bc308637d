# Prometheus alerting rules for the ledger, the approvals service and the gateway. Name this file under rule_files.
#
# Give each service a job of its own, whose name starts with "hacp", with all its replicas as targets. Replicas report the
# same figures for what they share, such as findings or an outbox, so those rules take one value for each job.
groups:
  - name: hacp-services
    rules:
      - alert: HacpServiceDown
        # The other rules are silent about a replica that reports nothing.
        expr: up{job=~"hacp.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} of {{ $labels.job }} does not answer'
          description: See whether it runs, and whether its metrics port is open.

  - name: hacp-ledger-findings
    rules:
      - alert: HacpLedgerNewViolation
        # After a rebuild the counter starts again from 0. Unlike increase(), a comparison with the highest earlier value
        # does not take the old violations for new ones.
        expr: |
          max by (job) (hacp_ledger_findings_opened_total{severity="violation"})
            - max by (job) (max_over_time(hacp_ledger_findings_opened_total{severity="violation"}[1d] offset 10m)) > 0
          or
          max by (job) (increase(hacp_ledger_findings_opened_total{severity="violation"}[10m])) > 0
            unless max by (job) (max_over_time(hacp_ledger_findings_opened_total{severity="violation"}[1d] offset 10m))
        labels: { severity: critical }
        annotations:
          summary: A violation was found in the last 10 minutes
          description: Run hacp-ledger findings to see it.

      - alert: HacpLedgerFindingsBehind
        # The second part holds when nothing is being judged at all, however few entries are waiting.
        expr: |
          min by (job) (hacp_ledger_findings_lag_entries) > 10000
          or
          min by (job) (hacp_ledger_findings_lag_entries) > 0
            and max by (job) (changes(hacp_ledger_findings_judged_entries[5m])) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} entries are yet to be judged'
          description: Violations are reported late. Some replica needs the role audit or publish.

  - name: hacp-ledger-webhooks
    rules:
      - alert: HacpLedgerWebhookDisabled
        expr: max by (job, webhook) (hacp_ledger_webhook_state{state="disabled"}) == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The webhook {{ $labels.webhook }} is disabled
          description: hacp-ledger webhooks show {{ $labels.webhook }} says why. Its events wait until it is enabled.

      - alert: HacpLedgerWebhookBehind
        expr: |
          max by (job, webhook) (hacp_ledger_webhook_lag_seconds) > 120
            unless max by (job, webhook) (hacp_ledger_webhook_state{state="disabled"}) == 1
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: The webhook {{ $labels.webhook }} is {{ $value | humanizeDuration }} behind
          description: See hacp-ledger webhooks attempts {{ $labels.webhook }}. Some replica needs the role publish.

      - alert: HacpLedgerWebhookAbandonedEvents
        expr: max by (job, webhook) (hacp_ledger_webhook_abandoned_events) > 0
        labels: { severity: warning }
        annotations:
          summary: The webhook {{ $labels.webhook }} has rejected {{ $value }} events on every retry
          description: Mend the endpoint and run hacp-ledger webhooks enable, or drop them with webhooks discard.

  - name: hacp-ledger-feed
    rules:
      - alert: HacpLedgerFeedStale
        expr: hacp_ledger_feed_age_seconds > hacp_ledger_freshness_window_seconds / 2
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} has signed no freshness statement for {{ $value | humanizeDuration }}'
          description: Its mirrors close when the freshness window has passed. /readyz names the cause.

      - alert: HacpLedgerKafkaFeedStale
        expr: min by (job) (hacp_ledger_kafka_feed_age_seconds) > max by (job) (hacp_ledger_freshness_window_seconds) / 2
        labels: { severity: critical }
        annotations:
          summary: Kafka has taken no freshness statement for {{ $value | humanizeDuration }}
          description: Mirrors that read Kafka close when the freshness window has passed.

      - alert: HacpLedgerKafkaFindingsBehind
        expr: min by (job) (hacp_ledger_kafka_findings_lag_entries - hacp_ledger_findings_lag_entries) > 10000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The findings topic is {{ $value }} entries behind the findings
          description: The log of a replica with the role publish names the cause.

      - alert: HacpLedgerStoreUnreadable
        # A value that cannot be had is NaN, which alone differs from itself. The rules above are silent about NaN.
        expr: hacp_ledger_projection_lag_entries != hacp_ledger_projection_lag_entries or hacp_ledger_findings_lag_entries != hacp_ledger_findings_lag_entries
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot read one of its stores'
          description: /readyz says which.

  - name: hacp-ledger-operation
    rules:
      - alert: HacpLedgerReceiverBehind
        expr: max by (job, token, name) (hacp_ledger_receiver_lag_seconds) > 30
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The receiver {{ $labels.name }} lacks a revocation from {{ $value | humanizeDuration }} ago
          description: hacp-ledger receivers says when it was last heard from.

      - alert: HacpLedgerSigningKeyMissing
        expr: hacp_ledger_signing_keys_missing > 0
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} lacks a key that the log needs'
          description: It signs nothing until it is given the key. See docs/key-rotation.md.

      - alert: HacpLedgerRotationOpen
        expr: max by (job) (hacp_ledger_key_rotation_age_seconds) > 7 * 86400
        labels: { severity: warning }
        annotations:
          summary: A rotation of the key has been open for {{ $value | humanizeDuration }}
          description: The old key still counts. Run hacp-ledger rotate-key --finish.

      - alert: HacpLedgerSignInKeysStale
        expr: hacp_ledger_oidc_keys_age_seconds > 900
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} has not reached the identity provider for {{ $value | humanizeDuration }}'
          description: After an hour it takes only static tokens.

      - alert: HacpLedgerErasureUnfinished
        expr: |
          max by (job) (hacp_ledger_erasure_queue_age_seconds) > 600
          or
          min by (job) (hacp_ledger_erasure_pending_entries) > 0
          or
          max by (job) (hacp_ledger_erasure_needs_migration) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: An erasure has not been finished
          description: The ledger's log names the cause. On EventStoreDB, run hacp-ledger migrate-store.

      - alert: HacpLedgerRetentionStopped
        expr: min by (job) (hacp_ledger_retention_age_seconds) > 2 * 86400
        labels: { severity: warning }
        annotations:
          summary: Retention last ran {{ $value | humanizeDuration }} ago
          description: The ledger's log names the cause.

  - name: hacp-approvals
    rules:
      - alert: HacpApprovalsUnrecorded
        expr: min by (job) (hacp_approvals_unrecorded_approvals + hacp_approvals_unrecorded_reviews) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The ledger has yet to record {{ $value }} things that people signed
          description: Their agents are waiting. /readyz and the service's log name the cause.

      - alert: HacpApprovalsOutboxStuck
        # A busy outbox is often not empty, so this takes one that never empties, or an entry that was refused.
        expr: |
          min by (job) (min_over_time(hacp_approvals_outbox_entries[10m])) > 0
          or
          min by (job) (hacp_approvals_outbox_refused_entries) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} questions and answers have not reached the ledger'
          description: The service's log names the cause.

      - alert: HacpApprovalsNotificationsLate
        expr: max by (job, channel) (hacp_approvals_notifications_oldest_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A notification by {{ $labels.channel }} has waited {{ $value | humanizeDuration }}
          description: People are not told that a request is waiting. The service's log names the cause.

      - alert: HacpApprovalsStoreUnreadable
        expr: hacp_approvals_open_requests != hacp_approvals_open_requests
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot read its store'
          description: Nobody can be asked through it.

  - name: hacp-gateway
    rules:
      - alert: HacpGatewayMirrorClosed
        expr: hacp_gateway_mirror_open == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} has no fresh copy of the revocations'
          description: It refuses every action. /readyz names the cause.

      - alert: HacpGatewayUnsettled
        expr: max by (job) (hacp_gateway_unsettled) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The outcome of {{ $value }} actions is unknown
          description: Each keeps its share of a total. List them with hacp-ledger gateway unsettled, and settle them.

      - alert: HacpGatewayOutboxStuck
        expr: |
          min by (job) (min_over_time(hacp_gateway_outbox_records[10m])) > 1000
          or
          min by (job) (hacp_gateway_outbox_records) > 0 and max by (job) (changes(hacp_gateway_outbox_records[10m])) == 0
          or
          min by (job) (hacp_gateway_outbox_refused_records) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value }} records have not reached the ledger'
          description: No audit sees those actions. The gateway's log names the cause.

      - alert: HacpGatewayStoreUnreadable
        expr: hacp_gateway_unsettled != hacp_gateway_unsettled
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} cannot read its store'
          description: It refuses every action.
