# Cases for `promtool test rules`.
rule_files: [../../infra/alerts.yml]
tests:
  - name: healthy services, with busy outboxes, raise no alert
    interval: 1m
    input_series:
      - { series: 'up{job="hacp-ledger"}', values: 1x40 }
      - { series: 'up{job="printer"}', values: 0x40 }
      - { series: 'hacp_ledger_findings_opened_total{job="a",severity="violation"}', values: 3x40 }
      - { series: 'hacp_ledger_findings_lag_entries{job="a"}', values: 20x40 }
      - { series: 'hacp_ledger_findings_judged_entries{job="a"}', values: 0+100x40 }
      - { series: 'hacp_ledger_feed_age_seconds{job="a"}', values: 5x40 }
      - { series: 'hacp_ledger_freshness_window_seconds{job="a"}', values: 30x40 }
      - { series: 'hacp_approvals_outbox_entries{job="b"}', values: 2x8 0 2x8 0 2x8 0 2x8 0 }
      - { series: 'hacp_gateway_outbox_records{job="c"}', values: 10+1x40 }
      - { series: 'hacp_gateway_mirror_open{job="c"}', values: 1x40 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 38m, exp_samples: [] }

  - name: a rebuild does not make old violations new
    interval: 1m
    input_series:
      - { series: 'hacp_ledger_findings_opened_total{job="a",severity="violation"}', values: 3x20 0 1 3x10 }
    promql_expr_test:
      - { expr: 'count_over_time(ALERTS[30m])', eval_time: 30m, exp_samples: [] }

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - { series: 'up{job="hacp-gateway"}', values: 0x40 }
      - { series: 'hacp_ledger_findings_opened_total{job="a",severity="violation"}', values: 3x35 4x5 }
      - { series: 'hacp_ledger_findings_lag_entries{job="a"}', values: 1x40 }
      - { series: 'hacp_ledger_findings_judged_entries{job="a"}', values: 7x40 }
      - { series: 'hacp_ledger_webhook_state{job="a",webhook="off",state="disabled"}', values: 1x40 }
      - { series: 'hacp_ledger_webhook_lag_seconds{job="a",webhook="off"}', values: 500x40 }
      - { series: 'hacp_ledger_webhook_lag_seconds{job="a",webhook="slow"}', values: 500x40 }
      - { series: 'hacp_ledger_webhook_abandoned_events{job="a",webhook="slow"}', values: 1x40 }
      - { series: 'hacp_ledger_feed_age_seconds{job="a"}', values: 16x40 }
      - { series: 'hacp_ledger_kafka_feed_age_seconds{job="a"}', values: 16x40 }
      - { series: 'hacp_ledger_freshness_window_seconds{job="a"}', values: 30x40 }
      - { series: 'hacp_ledger_kafka_findings_lag_entries{job="a"}', values: 20000x40 }
      - { series: 'hacp_ledger_projection_lag_entries{job="a"}', values: NaN+0x40 }
      - { series: 'hacp_ledger_receiver_lag_seconds{job="a",token="t",name="shop"}', values: 100x40 }
      - { series: 'hacp_ledger_signing_keys_missing{job="a"}', values: 1x40 }
      - { series: 'hacp_ledger_key_rotation_age_seconds{job="a"}', values: 700000x40 }
      - { series: 'hacp_ledger_oidc_keys_age_seconds{job="a"}', values: 1000x40 }
      - { series: 'hacp_ledger_erasure_pending_entries{job="a"}', values: 5x40 }
      - { series: 'hacp_ledger_retention_age_seconds{job="a"}', values: 200000x40 }
      - { series: 'hacp_approvals_unrecorded_approvals{job="b"}', values: 0x40 }
      - { series: 'hacp_approvals_unrecorded_reviews{job="b"}', values: 1x40 }
      - { series: 'hacp_approvals_outbox_entries{job="b"}', values: 2x40 }
      - { series: 'hacp_approvals_notifications_oldest_seconds{job="b",channel="mail"}', values: 1000x40 }
      - { series: 'hacp_approvals_open_requests{job="b"}', values: NaN+0x40 }
      - { series: 'hacp_gateway_mirror_open{job="c"}', values: 0x40 }
      - { series: 'hacp_gateway_unsettled{job="c"}', values: 1x40 }
      - { series: 'hacp_gateway_unsettled{job="d"}', values: NaN+0x40 }
      - { series: 'hacp_gateway_outbox_records{job="c"}', values: 4x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 39m
        exp_samples:
          - { labels: '{alertname="HacpServiceDown"}', value: 1 }
          - { labels: '{alertname="HacpLedgerNewViolation"}', value: 1 }
          - { labels: '{alertname="HacpLedgerFindingsBehind"}', value: 1 }
          - { labels: '{alertname="HacpLedgerWebhookDisabled"}', value: 1 }
          - { labels: '{alertname="HacpLedgerWebhookBehind"}', value: 1 }
          - { labels: '{alertname="HacpLedgerWebhookAbandonedEvents"}', value: 1 }
          - { labels: '{alertname="HacpLedgerFeedStale"}', value: 1 }
          - { labels: '{alertname="HacpLedgerKafkaFeedStale"}', value: 1 }
          - { labels: '{alertname="HacpLedgerKafkaFindingsBehind"}', value: 1 }
          - { labels: '{alertname="HacpLedgerStoreUnreadable"}', value: 1 }
          - { labels: '{alertname="HacpApprovalsUnrecorded"}', value: 1 }
          - { labels: '{alertname="HacpApprovalsOutboxStuck"}', value: 1 }
          - { labels: '{alertname="HacpApprovalsNotificationsLate"}', value: 1 }
          - { labels: '{alertname="HacpApprovalsStoreUnreadable"}', value: 1 }
          - { labels: '{alertname="HacpGatewayMirrorClosed"}', value: 1 }
          - { labels: '{alertname="HacpGatewayUnsettled"}', value: 1 }
          - { labels: '{alertname="HacpGatewayOutboxStuck"}', value: 1 }
          - { labels: '{alertname="HacpGatewayStoreUnreadable"}', value: 1 }
          - { labels: '{alertname="HacpLedgerReceiverBehind"}', value: 1 }
          - { labels: '{alertname="HacpLedgerSigningKeyMissing"}', value: 1 }
          - { labels: '{alertname="HacpLedgerRotationOpen"}', value: 1 }
          - { labels: '{alertname="HacpLedgerSignInKeysStale"}', value: 1 }
          - { labels: '{alertname="HacpLedgerErasureUnfinished"}', value: 1 }
          - { labels: '{alertname="HacpLedgerRetentionStopped"}', value: 1 }
