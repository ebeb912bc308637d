import type { InboxItem, InboxSummary } from '#approvals';
import { loggedReviewOf, type StoredRequest } from '../lifecycle/index.js';

export const SUMMARY_COLUMNS = ['id', 'type', 'agent', 'title', 'created_at', 'expires_at'] as const;

export const summaryOf = (request: Pick<StoredRequest, (typeof SUMMARY_COLUMNS)[number]>): InboxSummary => ({
  id: request.id,
  type: request.type,
  agent: request.agent,
  title: request.title ?? '',
  createdAt: new Date(request.created_at).toISOString(),
  expiresAt: new Date(request.expires_at).toISOString(),
});

export const itemOf = (request: StoredRequest): InboxItem => ({
  ...summaryOf(request),
  state: request.state,
  message: request.content?.message,
  review: loggedReviewOf(request),
});
