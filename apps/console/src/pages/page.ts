import type { LedgerClient } from '#client';

export interface PageProps {
  ledger: LedgerClient;
  params: URLSearchParams;
}
